// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two PMUs, like those of a machine with two kinds of core: "even" and "odd" serve the
 * CPUs with such numbers. Both take the generic ref-cycles, and any config of their own.
 *   advance  write N: this CPU's counters grow by N, or by 2N on the odd PMU
 *   creep    how much the counters grow each time that the driver looks at them
 *   slots    how many events each CPU can hold
 *   fail_at  the Nth event from now on is refused with EIO
 *   shuffle  write anything: perf schedules every CPU's events anew
 *   live     how many events exist
 *   idle     write anything: this CPU's drivers, the real PMU's too, go through a deep idle state
 */
#include <linux/cpu_pm.h>
#include <linux/module.h>
#include <linux/perf_event.h>

#define MAX_CPUS 8

static unsigned int slots[MAX_CPUS] = { [0 ... MAX_CPUS - 1] = 4 };
module_param_array(slots, uint, NULL, 0600);
static unsigned int fail_at;
module_param(fail_at, uint, 0600);
static unsigned int creep;
module_param(creep, uint, 0600);
static atomic_t live;
module_param_named(live, live.counter, int, 0400);

static DEFINE_PER_CPU(u64, ticks);
static DEFINE_PER_CPU(unsigned int, used);
static struct pmu pmus[2];

static void destroy(struct perf_event *event)
{
	atomic_dec(&live);
}

static int event_init(struct perf_event *event)
{
	bool generic = event->attr.type == PERF_TYPE_HARDWARE &&
		       event->attr.config == PERF_COUNT_HW_REF_CPU_CYCLES;

	if ((!generic && event->attr.type != event->pmu->type) || event->cpu < 0 ||
	    event->cpu >= MAX_CPUS || event->pmu != &pmus[event->cpu % 2])
		return -ENOENT;
	if (fail_at && !--fail_at)
		return -EIO;
	event->hw.idx = -1;
	event->destroy = destroy;
	atomic_inc(&live);
	return 0;
}

/* Tests put a kprobe here. */
static noinline u64 read_test_ticks(void)
{
	return raw_cpu_add_return(ticks, creep);
}

/* Like a real driver, it starts again if it was interrupted by another read. */
static void event_read(struct perf_event *event)
{
	u64 previous, now;

	/* Real hardware would fault. */
	WARN_ON(event->hw.idx < 0 || event->cpu != raw_smp_processor_id());
	do {
		previous = local64_read(&event->hw.prev_count);
		now = read_test_ticks();
	} while (local64_cmpxchg(&event->hw.prev_count, previous, now) != previous);
	local64_add(now - previous, &event->count);
}

static int event_add(struct perf_event *event, int flags)
{
	if (raw_cpu_read(used) >= slots[event->cpu])
		return -EAGAIN;
	raw_cpu_inc(used);
	event->hw.idx = 0;
	local64_set(&event->hw.prev_count, raw_cpu_read(ticks));
	return 0;
}

static void event_del(struct perf_event *event, int flags)
{
	event_read(event);
	event->hw.idx = -1;
	raw_cpu_dec(used);
}

static void start_or_stop(struct perf_event *event, int flags)
{
}

static int advance(const char *text, const struct kernel_param *unused)
{
	u64 count;
	int ret = kstrtou64(text, 0, &count);

	if (!ret) {
		this_cpu_add(ticks, count << (get_cpu() % 2));
		put_cpu();
	}
	return ret;
}

static int shuffle(const char *text, const struct kernel_param *unused)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .pinned = true };
	struct perf_event *event;
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		attr.type = pmus[cpu % 2].type;
		event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
		if (IS_ERR(event))
			return PTR_ERR(event);
		perf_event_release_kernel(event);
	}
	return 0;
}

static int idle(const char *text, const struct kernel_param *unused)
{
	int ret;

	local_irq_disable();
	ret = cpu_pm_enter() ?: cpu_pm_exit();
	local_irq_enable();
	return ret;
}

static const struct kernel_param_ops idle_ops = { .set = idle };
static const struct kernel_param_ops advance_ops = { .set = advance };
static const struct kernel_param_ops shuffle_ops = { .set = shuffle };
module_param_cb(idle, &idle_ops, NULL, 0200);
module_param_cb(advance, &advance_ops, NULL, 0200);
module_param_cb(shuffle, &shuffle_ops, NULL, 0200);

static int __init pmu_init(void)
{
	int ret;

	for (size_t i = 0; i < ARRAY_SIZE(pmus); i++)
		pmus[i] = (struct pmu){
			.module = THIS_MODULE,
			/* Older kernels allow a second hardware context to the core PMU's driver alone. */
			.task_ctx_nr = perf_sw_context,
			.event_init = event_init,
			.add = event_add,
			.del = event_del,
			.start = start_or_stop,
			.stop = start_or_stop,
			.read = event_read,
		};
	ret = perf_pmu_register(&pmus[0], "even", -1);
	if (ret)
		return ret;
	ret = perf_pmu_register(&pmus[1], "odd", -1);
	if (ret)
		perf_pmu_unregister(&pmus[0]);
	return ret;
}
module_init(pmu_init);

static void __exit pmu_exit(void)
{
	perf_pmu_unregister(&pmus[1]);
	perf_pmu_unregister(&pmus[0]);
}
module_exit(pmu_exit);

MODULE_DESCRIPTION("Tallytrace test: PMUs with few slots and faults on demand");
MODULE_LICENSE("GPL");

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Numbered events from every context. Its parameters are its controls:
 *   burst   write N: N events from the writing task
 *   sized   write N: one event with N bytes of filler, then one with none
 *   storm   write a period in microseconds, or 0 to stop: events from IRQs, softirqs and
 *           (x86) NMIs on every CPU
 *   every_nmi  (x86) write 1: an event from each NMI, also outside a storm
 *   emitted read: how many events there have been
 */
#include <linux/cpuhotplug.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#ifdef CONFIG_X86
#include <asm/nmi.h>
#endif

#include "compat/testing.h"
#include "lttng-events.h"

enum level {
	TASK,
	SOFTIRQ,
	IRQ,
	NMI,
	NR_LEVELS
};

static const struct ctf_field fields[] = {
	CTF_INT(u8, "level"),
	CTF_INT(u64, "number"), /* counts from 0 for each level and CPU */
	CTF_SEQ(u32, u8, "filler", .is_text = true),
};

static const struct lttng_event_desc desc = LTTNG_DESC("test_numbered", fields);
static struct lttng_source source = { .desc = &desc, .flags = LTTNG_SOURCE_TRACEPOINT };
static char filler[2 * LTTNG_MAX_PAYLOAD];

struct storm {
	u64 numbers[NR_LEVELS];
	struct hrtimer timers[2]; /* one that runs in the IRQ, and one in the softirq */
};

static DEFINE_PER_CPU(struct storm, storms);
static enum cpuhp_state storm_state;
static unsigned int period_us;

/* On a real-time kernel a task may interrupt a softirq, so the number is taken atomically. */
static void emit(enum level level, size_t size)
{
	preempt_disable();
	lttng_trace(&source, level, this_cpu_inc_return(storms.numbers[level]) - 1, size,
		    LTTNG_POINTER(filler));
	preempt_enable();
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	emit(timer->is_soft ? SOFTIRQ : IRQ, 0);
#ifdef CONFIG_X86
	if (!timer->is_soft && cpu_online(smp_processor_id() ^ 1))
		compat_send_nmi(smp_processor_id() ^ 1);
#endif
	hrtimer_forward_now(timer, period_us * NSEC_PER_USEC);
	return HRTIMER_RESTART;
}

#ifdef CONFIG_X86
static bool every_nmi;
module_param(every_nmi, bool, 0200);

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	/* A counter's overflow is an NMI too, and one outside a storm would upset the tests' sums. */
	if (READ_ONCE(period_us) || READ_ONCE(every_nmi))
		emit(NMI, 0);
	return NMI_HANDLED;
}
#endif

static int start_storm(unsigned int cpu)
{
	static const enum hrtimer_mode modes[] = { HRTIMER_MODE_REL_PINNED_HARD,
						   HRTIMER_MODE_REL_PINNED_SOFT };

	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		struct hrtimer *timer = &per_cpu(storms, cpu).timers[i];

		compat_hrtimer_setup(timer, tick, modes[i]);
		hrtimer_start(timer, period_us * NSEC_PER_USEC, modes[i]);
	}
	return 0;
}

static int stop_storm(unsigned int cpu)
{
	hrtimer_cancel(&per_cpu(storms, cpu).timers[0]);
	hrtimer_cancel(&per_cpu(storms, cpu).timers[1]);
	return 0;
}

static int change_storm(unsigned int period)
{
	int ret = 0;

	if (period_us)
		cpuhp_remove_state(storm_state);
	period_us = period;
	if (period)
		ret = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "tallytrace/test:online", start_storm,
					stop_storm);
	if (ret < 0)
		period_us = 0;
	storm_state = ret;
	return min(ret, 0);
}

static int set_storm(const char *text, const struct kernel_param *unused)
{
	unsigned int period;

	return kstrtouint(text, 0, &period) ?: change_storm(period);
}

static int set_burst(const char *text, const struct kernel_param *unused)
{
	unsigned int count;
	int ret = kstrtouint(text, 0, &count);

	/* Lets several tasks burst at once. */
	kernel_param_unlock(THIS_MODULE);
	for (unsigned int i = 0; !ret && i < count; i++) {
		emit(TASK, 0);
		cond_resched();
	}
	kernel_param_lock(THIS_MODULE);
	return ret;
}

static int set_sized(const char *text, const struct kernel_param *unused)
{
	unsigned int size;

	if (kstrtouint(text, 0, &size) || size > sizeof(filler))
		return -EINVAL;
	emit(TASK, size);
	emit(TASK, 0);
	return 0;
}

static int get_emitted(char *text, const struct kernel_param *unused)
{
	unsigned int cpu;
	u64 total = 0;

	for_each_possible_cpu(cpu)
		for (int level = 0; level < NR_LEVELS; level++)
			total += per_cpu(storms, cpu).numbers[level];
	return sysfs_emit(text, "%llu\n", total);
}

static const struct kernel_param_ops storm_ops = { .set = set_storm };
static const struct kernel_param_ops burst_ops = { .set = set_burst };
static const struct kernel_param_ops sized_ops = { .set = set_sized };
static const struct kernel_param_ops emitted_ops = { .get = get_emitted };
module_param_cb(storm, &storm_ops, NULL, 0200);
module_param_cb(burst, &burst_ops, NULL, 0200);
module_param_cb(sized, &sized_ops, NULL, 0200);
module_param_cb(emitted, &emitted_ops, NULL, 0400);

static int __init events_init(void)
{
	memset(filler, 'x', sizeof(filler));
#ifdef CONFIG_X86
	if (register_nmi_handler(NMI_LOCAL, on_nmi, 0, "tallytrace-events"))
		return -EBUSY;
#endif
	lttng_sources_register(&source, 1);
	return 0;
}
module_init(events_init);

static void __exit events_exit(void)
{
	change_storm(0);
#ifdef CONFIG_X86
	unregister_nmi_handler(NMI_LOCAL, "tallytrace-events");
#endif
	lttng_sources_unregister(&source, 1);
}
module_exit(events_exit);

MODULE_DESCRIPTION("Tallytrace test: numbered events from every context");
MODULE_LICENSE("GPL");

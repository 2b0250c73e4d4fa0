// SPDX-License-Identifier: GPL-2.0-only
/*
 * Opens and releases the perf events of each per-CPU event, through hotplug and suspend, and
 * retries those that fail.
 *
 * Lock order: lttng_lock, open_lock, perf's locks and the hotplug lock, list_lock.
 */
#include <linux/cpuhotplug.h>
#include <linux/suspend.h>
#ifdef CONFIG_ARM_PMU
#include <linux/perf/arm_pmu.h>
#endif

#include "base/deferred.h"
#include "base/part.h"
#include "base/refusal.h"
#include "compat/workqueue.h"
#include "counter/cpu-event.h"

#define FIRST_RETRY (HZ / 10)
#define LAST_RETRY  (10 * HZ)

static DEFINE_MUTEX(open_lock);
/* Changing the list takes both locks, so that hotplug callbacks need only this one. */
static DEFINE_RAW_SPINLOCK(list_lock);
static LIST_HEAD(cpu_events);
static bool suspended;
static unsigned long retry_delay = FIRST_RETRY;
static enum cpuhp_state hotplug_state;
/* Counts the CPU's hotplug callbacks, so it is odd while the CPU can have events. */
static DEFINE_PER_CPU(unsigned int, cpu_epoch);

struct request {
	struct lttng_cpu_event *cpu_event;
	enum lttng_gap_reason reason;
	int error;
};

static unsigned int epoch_of(unsigned int cpu)
{
	return READ_ONCE(per_cpu(cpu_epoch, cpu));
}

static void stop_here(void *data)
{
	const struct request *request = data;
	struct lttng_cpu_event *cpu_event = request->cpu_event;

	lockdep_assert_irqs_disabled();
	WRITE_ONCE(this_cpu_ptr(cpu_event->cpus)->running, false);
	if (cpu_event->ops)
		cpu_event->ops->stopped(cpu_event, request->reason, request->error);
}

static void stop_on(unsigned int cpu, struct request request)
{
	if (epoch_of(cpu) & 1)
		smp_call_function_single(cpu, stop_here, &request, true);
}

bool lttng_pmu_lacks_interrupt(const struct perf_event *event)
{
#ifdef CONFIG_ARM_PMU
	/* Under ACPI, the driver carries on without an interrupt and does not tell perf. */
	if (strstarts(event->pmu->name ?: "", "armv") &&
	    !per_cpu_ptr(to_arm_pmu(event->pmu)->hw_events, event->cpu)->irq)
		return true;
#endif
	return event->pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT;
}

static void start_here(void *data)
{
	struct request *request = data;
	struct lttng_cpu_event *cpu_event = request->cpu_event;
	struct lttng_cpu_event_state *here = this_cpu_ptr(cpu_event->cpus);

	/* A pinned event with no free slot is created without complaint, in the error state. */
	if (!(this_cpu_read(cpu_epoch) & 1) || here->event->state != PERF_EVENT_STATE_ACTIVE) {
		request->error = -EBUSY;
		return;
	}
	WRITE_ONCE(here->running, true);
	if (cpu_event->ops)
		cpu_event->ops->started(cpu_event, here->event);
}

static struct perf_event *create_as(struct lttng_cpu_event *cpu_event, unsigned int cpu, u32 type)
{
	struct perf_event_attr attr = cpu_event->attr;
	struct perf_event *event;

	attr.type = type;
	attr.exclude_guest |= cpu_event->prefer_host;
	event = perf_event_create_kernel_counter(&attr, cpu, NULL, cpu_event->handler, cpu_event);
	/* Some PMUs insist on exclude_guest, and others refuse it. */
	if (!cpu_event->prefer_host || (event != ERR_PTR(-EINVAL) && event != ERR_PTR(-EOPNOTSUPP)))
		return event;
	attr.exclude_guest = false;
	return perf_event_create_kernel_counter(&attr, cpu, NULL, cpu_event->handler, cpu_event);
}

/* Returns the perf type of the PMU that counts @cpu's cycles, or an error. */
static int core_type_of(unsigned int cpu)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .disabled = 1, .exclude_guest = 1 };
	struct perf_event *event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	int type;

	if (IS_ERR(event))
		return PTR_ERR(event);
	type = event->pmu->type;
	perf_event_release_kernel(event);
	return type;
}

/* On a hybrid x86, PERF_TYPE_RAW is also the type of one PMU, and perf asks no other. */
static struct perf_event *create(struct lttng_cpu_event *cpu_event, unsigned int cpu)
{
	struct perf_event *event = create_as(cpu_event, cpu, cpu_event->attr.type);
	int type;

	if (event != ERR_PTR(-ENOENT) || !cpu_event->any_core)
		return event;
	type = core_type_of(cpu);
	return type < 0 ? ERR_PTR(type) : create_as(cpu_event, cpu, type);
}

static int create_on(struct lttng_cpu_event *cpu_event, unsigned int cpu)
{
	struct lttng_cpu_event_state *state = per_cpu_ptr(cpu_event->cpus, cpu);
	struct request request = { .cpu_event = cpu_event };
	struct perf_event *event;
	int ret;

	event = create(cpu_event, cpu);
	if (IS_ERR(event))
		return PTR_ERR(event);
	state->event = event;
	if (event->pmu->task_ctx_nr == perf_invalid_context || event->cpu != cpu)
		ret = -EXDEV;
	/* perf refuses this in its system call, but not for callers in the kernel. */
	else if (is_sampling_event(event) && lttng_pmu_lacks_interrupt(event))
		ret = -ENXIO;
	else
		ret = smp_call_function_single(cpu, start_here, &request, true) ?: request.error;
	if (ret) {
		perf_event_release_kernel(event);
		state->event = NULL;
	}
	return ret;
}

/* x86 has two errors for a cache event that a core lacks. */
static bool is_other_pmu(const struct lttng_cpu_event *cpu_event, int error)
{
	return cpu_event->some_cpus &&
	       (error == -ENOENT ||
		(error == -EINVAL && cpu_event->attr.type == PERF_TYPE_HW_CACHE));
}

/* Intel's pseudo-events with the code 0 and a unit mask from 0x80 are shares of "slots". */
static bool is_topdown_metric(const struct perf_event_attr *attr)
{
	return IS_ENABLED(CONFIG_X86) && attr->type == PERF_TYPE_RAW &&
	       (attr->config & 0xf0ff) == 0x8000;
}

/* Returns an error only if @cpu should have the event, and has not. */
static int open_on(struct lttng_cpu_event *cpu_event, unsigned int cpu)
{
	struct lttng_cpu_event_state *state = per_cpu_ptr(cpu_event->cpus, cpu);
	unsigned int epoch = epoch_of(cpu);
	bool other_pmu;
	int ret;

	lockdep_assert_held(&open_lock);
	if (state->event || !(epoch & 1))
		return 0;
	ret = create_on(cpu_event, cpu);
	/* The CPU left meanwhile. When it is back, its callback will have us try again. */
	if (ret && epoch_of(cpu) != epoch)
		return 0;
	other_pmu = is_other_pmu(cpu_event, ret);
	if (ret && ret != state->error)
		stop_on(cpu, (struct request){ cpu_event,
					       other_pmu ? LTTNG_GAP_OTHER_PMU : LTTNG_GAP_FAILED,
					       ret });
	WRITE_ONCE(state->error, ret);
	return other_pmu ? 0 : ret;
}

static int refuse_on(const struct lttng_cpu_event *cpu_event, unsigned int cpu, int error)
{
	const char *cause = "perf refuses it";

	if (error == -ENOENT || error == -ENODEV)
		cause = "this machine does not have it";
	else if (error == -EBUSY)
		cause = "the PMU has no free slot";
	else if (error == -EXDEV)
		cause = "its PMU is shared between CPUs (uncore)";
	else if (error == -EOPNOTSUPP)
		cause = "its PMU does not support these settings";
	else if (error == -ENOMEM)
		cause = "out of memory";
	else if (error == -ENXIO)
		cause = "its PMU has no overflow interrupt, so it cannot sample";
	else if (error == -EINVAL && is_topdown_metric(&cpu_event->attr))
		cause = "a top-down metric counts only in a group that slots leads, and we open no groups";
	return lttng_refuse(error == -EXDEV || error == -ENXIO ? -EOPNOTSUPP : error,
			    "cannot open %s on CPU %u: %s (error %d)", cpu_event->label, cpu, cause,
			    error);
}

/* Releases the events that nobody uses any more, or with @all, every one. */
static void release_events(struct lttng_cpu_event *cpu_event, bool all,
			   enum lttng_gap_reason reason)
{
	bool synchronized = !cpu_event->ops;
	unsigned int cpu;

	lockdep_assert_held(&open_lock);
	for_each_possible_cpu(cpu) {
		const struct lttng_cpu_event_state *state = per_cpu_ptr(cpu_event->cpus, cpu);

		if (READ_ONCE(state->running) &&
		    (all || READ_ONCE(state->event->state) < PERF_EVENT_STATE_INACTIVE))
			stop_on(cpu, (struct request){ cpu_event, reason });
	}
	for_each_possible_cpu(cpu) {
		struct lttng_cpu_event_state *state = per_cpu_ptr(cpu_event->cpus, cpu);

		if (!state->event || (!all && READ_ONCE(state->running)))
			continue;
		/*
		 * A probe that our IPI interrupted may still hold the event. One that
		 * stops later does so in a hotplug thread, which interrupts no probe.
		 */
		if (!synchronized)
			synchronize_rcu();
		synchronized = true;
		perf_event_release_kernel(state->event);
		state->event = NULL;
	}
}

/*
 * A PMU may lose its state in a suspend, so its events are closed meanwhile. Tracepoints have no
 * such state, and those that fire while suspending are worth recording.
 */
static bool is_closed_for_suspend(const struct lttng_cpu_event *cpu_event)
{
	return suspended && cpu_event->attr.type != PERF_TYPE_TRACEPOINT;
}

/* Returns false if some CPU still lacks its event. */
static bool repair(struct lttng_cpu_event *cpu_event)
{
	bool whole = true;
	unsigned int cpu;

	release_events(cpu_event, false, LTTNG_GAP_STOPPED);
	for_each_possible_cpu(cpu) {
		int old_error = per_cpu_ptr(cpu_event->cpus, cpu)->error;
		int error = is_closed_for_suspend(cpu_event) ? 0 : open_on(cpu_event, cpu);

		if (error && error != old_error)
			refuse_on(cpu_event, cpu, error);
		whole &= !error;
	}
	return whole;
}

static void repair_all(struct work_struct *work)
{
	struct lttng_cpu_event *cpu_event;
	bool whole = true;

	mutex_lock(&open_lock);
	list_for_each_entry(cpu_event, &cpu_events, node)
		whole &= repair(cpu_event);
	if (whole) {
		retry_delay = FIRST_RETRY;
	} else {
		queue_delayed_work(compat_unbound_wq, to_delayed_work(work), retry_delay);
		retry_delay = min_t(unsigned long, 2 * retry_delay, LAST_RETRY);
	}
	mutex_unlock(&open_lock);
}

static DECLARE_DELAYED_WORK(repair_work, repair_all);

static void repair_soon(struct lttng_deferred *unused)
{
	mod_delayed_work(compat_unbound_wq, &repair_work, 0);
}

static struct lttng_deferred repair_call;

void lttng_cpu_events_repair_soon(const struct lttng_frame *frame)
{
	lttng_defer_from_frame(&repair_call, frame);
}

static void drop(struct lttng_cpu_event *cpu_event)
{
	release_events(cpu_event, true, LTTNG_GAP_STOPPED);
	raw_spin_lock_irq(&list_lock);
	list_del(&cpu_event->node);
	raw_spin_unlock_irq(&list_lock);
	free_percpu(cpu_event->cpus);
	cpu_event->cpus = NULL;
}

static int open_everywhere(struct lttng_cpu_event *cpu_event)
{
	bool served = !cpu_event->some_cpus;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		int ret = open_on(cpu_event, cpu);

		if (ret)
			return refuse_on(cpu_event, cpu, ret);
		served |= !!per_cpu_ptr(cpu_event->cpus, cpu)->event;
	}
	return served ? 0 : refuse_on(cpu_event, cpumask_first(cpu_online_mask), -ENOENT);
}

int lttng_cpu_event_open(struct lttng_cpu_event *cpu_event)
{
	int ret;

	cpu_event->attr.size = sizeof(cpu_event->attr);
	cpu_event->attr.pinned = true;
	cpu_event->cpus = alloc_percpu(struct lttng_cpu_event_state);
	if (!cpu_event->cpus)
		return -ENOMEM;
	mutex_lock(&open_lock);
	raw_spin_lock_irq(&list_lock);
	list_add_tail(&cpu_event->node, &cpu_events);
	raw_spin_unlock_irq(&list_lock);
	ret = open_everywhere(cpu_event);
	if (ret)
		drop(cpu_event);
	/*
	 * Processes still run just after a suspend is announced, and just before its end is, so an
	 * event can be opened in the middle of one.
	 */
	else if (is_closed_for_suspend(cpu_event))
		release_events(cpu_event, true, LTTNG_GAP_SUSPEND);
	mutex_unlock(&open_lock);
	return ret;
}

/* On return no handler is running, and no probe holds one of the events. */
void lttng_cpu_event_close(struct lttng_cpu_event *cpu_event)
{
	mutex_lock(&open_lock);
	drop(cpu_event);
	mutex_unlock(&open_lock);
}

static int cpu_up_callback(unsigned int cpu)
{
	this_cpu_inc(cpu_epoch);
	repair_soon(NULL);
	return 0;
}

/* Runs on the CPU, before perf's own teardown, so the events can still be read. */
static int cpu_down_callback(unsigned int cpu)
{
	struct lttng_cpu_event *cpu_event;

	raw_spin_lock_irq(&list_lock);
	this_cpu_inc(cpu_epoch);
	list_for_each_entry(cpu_event, &cpu_events, node) {
		stop_here(&(struct request){ cpu_event, LTTNG_GAP_OFFLINE });
		WRITE_ONCE(this_cpu_ptr(cpu_event->cpus)->error, 0);
	}
	raw_spin_unlock_irq(&list_lock);
	return 0;
}

/* The boot CPU is not hotplugged for suspend, but its PMU may lose its state. */
static int power_changes(struct notifier_block *block, unsigned long action, void *unused)
{
	struct lttng_cpu_event *cpu_event;

	mutex_lock(&open_lock);
	suspended = action == PM_SUSPEND_PREPARE || action == PM_HIBERNATION_PREPARE ||
		    action == PM_RESTORE_PREPARE;
	list_for_each_entry(cpu_event, &cpu_events, node)
		if (is_closed_for_suspend(cpu_event))
			release_events(cpu_event, true, LTTNG_GAP_SUSPEND);
	mutex_unlock(&open_lock);
	repair_soon(NULL);
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = power_changes };

static int __init cpu_events_init(void)
{
	int ret = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "tallytrace/perf:online", cpu_up_callback,
				    cpu_down_callback);

	if (ret < 0)
		return ret;
	hotplug_state = ret;
	lttng_deferred_init(&repair_call, repair_soon);
	/* It fails only for a block that is registered already. */
	register_pm_notifier(&power_notifier);
	return 0;
}

static void cpu_events_exit(void)
{
	unregister_pm_notifier(&power_notifier);
	cpuhp_remove_state_nocalls(hotplug_state);
	lttng_deferred_sync(&repair_call);
	cancel_delayed_work_sync(&repair_work);
}

LTTNG_PART(cpu_events, cpu_events_init, cpu_events_exit);

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Shares each counter among its users, and keeps its totals whole as CPUs and perf events come and
 * go. counter/cpu-event.c opens the events, and calls started() and stopped() on hotplug.
 */
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "base/lock.h"
#include "base/part.h"
#include "base/refusal.h"
#include "compat/hrtimer.h"
#include "counter/cpu-event.h"
#include "counter/read.h"

#define LABEL_PREFIX "counter "
/* A 32-bit register that counts 20 events a nanosecond wraps in twice this time. */
#define WRAP_TIMER_NS (100 * NSEC_PER_MSEC)

struct counter {
	struct lttng_cpu_event cpu_event;
	struct lttng_spec spec;
	unsigned int slot;
	unsigned int users;
	char label[sizeof(LABEL_PREFIX) + LTTNG_NAME_LEN];
};

static struct counter *counters[LTTNG_MAX_COUNTERS];
static struct lttng_counter_cpu __percpu *cpu_counters;

struct lttng_counter_cpu *lttng_counters_of(unsigned int cpu)
{
	return per_cpu_ptr(cpu_counters, cpu);
}

void lttng_counters_read(struct lttng_frame *frame, u64 slots)
{
	for (; slots; slots &= slots - 1) {
		unsigned long slot = __ffs64(slots);

		frame->values[slot] = lttng_counter_read(&frame->counting.counters[slot], frame);
	}
}

#ifdef CONFIG_PERF_EVENTS

static struct lttng_counter_cpu *counter_here(struct lttng_cpu_event *cpu_event)
{
	return raw_cpu_ptr(cpu_counters) + container_of(cpu_event, struct counter, cpu_event)->slot;
}

static enum hrtimer_restart update_before_wrap(struct hrtimer *timer)
{
	lttng_counter_update(container_of(timer, struct lttng_counter_cpu, wrap_timer));
	hrtimer_forward_now(timer, WRAP_TIMER_NS);
	return HRTIMER_RESTART;
}

static void started(struct lttng_cpu_event *cpu_event, struct perf_event *event)
{
	struct lttng_counter_cpu *counter = counter_here(cpu_event);

	lttng_counter_start(counter, event);
	if (lttng_pmu_lacks_interrupt(event) && event->pmu->task_ctx_nr != perf_sw_context)
		hrtimer_start(&counter->wrap_timer, WRAP_TIMER_NS, HRTIMER_MODE_REL_PINNED_HARD);
}

static void stopped(struct lttng_cpu_event *cpu_event, enum lttng_gap_reason reason, int error)
{
	struct lttng_counter_cpu *counter = counter_here(cpu_event);

	/* It runs on this CPU, in an interrupt, so it is not running now. */
	hrtimer_try_to_cancel(&counter->wrap_timer);
	lttng_counter_stop(counter, reason, error);
}

static const struct lttng_cpu_event_ops counter_ops = { .started = started, .stopped = stopped };

static int open_counter(struct counter *counter)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct lttng_counter_cpu *state = &lttng_counters_of(cpu)[counter->slot];

		*state = (struct lttng_counter_cpu){
			.quick = LTTNG_QUICK_NEVER,
			.at_switch = counter->spec.flags & TALLYTRACE_ABI_AT_SWITCH,
		};
		compat_hrtimer_setup(&state->wrap_timer, update_before_wrap,
				     HRTIMER_MODE_REL_PINNED_HARD);
		lttng_gap_begin(&state->gaps, LTTNG_GAP_OFFLINE, 0);
	}
	lttng_spec_apply(&counter->spec, &counter->cpu_event);
	/* For a whole CPU the two clocks count the same, and only this one is safe in an NMI. */
	if (counter->spec.type == PERF_TYPE_SOFTWARE &&
	    counter->spec.config[0] == PERF_COUNT_SW_TASK_CLOCK)
		counter->cpu_event.attr.config = PERF_COUNT_SW_CPU_CLOCK;
	counter->cpu_event.ops = &counter_ops;
	counter->cpu_event.label = counter->label;
	return lttng_cpu_event_open(&counter->cpu_event);
}

#else

u64 lttng_counter_read_slowly(struct lttng_counter_cpu *counter, struct lttng_frame *frame)
{
	return counter->last;
}

static int open_counter(struct counter *counter)
{
	return lttng_refuse(-ENOSYS, "cannot open %s: this kernel has no perf events",
			    counter->label);
}

#endif

int lttng_counter_get(const struct lttng_spec *spec, const char *name)
{
	struct counter *counter;
	int free_slot = -1;
	int ret;

	lockdep_assert_held(&lttng_lock);
	for (int slot = LTTNG_MAX_COUNTERS - 1; slot >= 0; slot--) {
		if (!counters[slot]) {
			free_slot = slot;
		} else if (!memcmp(&counters[slot]->spec, spec, sizeof(*spec))) {
			counters[slot]->users++;
			return slot;
		}
	}
	if (free_slot < 0)
		return lttng_refuse(-ENOSPC, "cannot open counter %s: %d are open, the limit", name,
				    LTTNG_MAX_COUNTERS);
	counter = kzalloc(sizeof(*counter), GFP_KERNEL);
	if (!counter)
		return -ENOMEM;
	counter->spec = *spec;
	counter->slot = free_slot;
	counter->users = 1;
	snprintf(counter->label, sizeof(counter->label), LABEL_PREFIX "%s", name);
	ret = open_counter(counter);
	if (ret) {
		kfree(counter);
		return ret;
	}
	counters[free_slot] = counter;
	return free_slot;
}

/* Our events take slots from perf and from KVM guests, so they go with their last user. */
void lttng_counter_put(unsigned int slot)
{
	struct counter *counter = counters[slot];

	lockdep_assert_held(&lttng_lock);
	if (--counter->users)
		return;
	if (IS_ENABLED(CONFIG_PERF_EVENTS))
		lttng_cpu_event_close(&counter->cpu_event);
	counters[slot] = NULL;
	kfree(counter);
}

const struct lttng_spec *lttng_counter_spec(unsigned int slot)
{
	lockdep_assert_held(&lttng_lock);
	return &counters[slot]->spec;
}

u32 lttng_counter_read_ns(unsigned int slot)
{
	unsigned int cpu;
	u32 slowest = 0;

	lockdep_assert_held(&lttng_lock);
	for_each_online_cpu(cpu)
		slowest = max(slowest, READ_ONCE(lttng_counters_of(cpu)[slot].read_ns));
	return slowest;
}

static void show_cpu(struct seq_file *file, unsigned int slot, unsigned int cpu)
{
	static const char *const methods[] = { "none", "count", "pmu", "register", "at_switch" };
	const struct lttng_counter_cpu *state = &lttng_counters_of(cpu)[slot];
	u32 serial = READ_ONCE(state->gaps.serial);
	const struct lttng_gap *gap = lttng_gap_latest(&state->gaps, serial);

	seq_printf(file, "  cpu %u: state=%s error=%d read=%s last=%llu read_ns=%u", cpu,
		   serial & 1 ? lttng_gap_reasons[gap->reason].name : "counting",
		   serial & 1 ? gap->error : 0, methods[READ_ONCE(state->method)],
		   lttng_counter_last(state), READ_ONCE(state->read_ns));
	if (READ_ONCE(state->method) == LTTNG_READ_REGISTER)
		seq_printf(file, " register=%#x", READ_ONCE(state->number));
	seq_putc(file, '\n');
}

void lttng_counters_show(struct seq_file *file)
{
	unsigned int cpu;

	lockdep_assert_held(&lttng_lock);
	for (unsigned int slot = 0; slot < LTTNG_MAX_COUNTERS; slot++) {
		const struct counter *counter = counters[slot];

		if (!counter)
			continue;
		seq_printf(file, "%s: type=%u config=%#llx users=%u\n", counter->label,
			   counter->spec.type, counter->spec.config[0], counter->users);
		for_each_possible_cpu(cpu)
			show_cpu(file, slot, cpu);
	}
}

static int __init counters_init(void)
{
	unsigned int cpu;

	cpu_counters = __alloc_percpu(LTTNG_MAX_COUNTERS * sizeof(struct lttng_counter_cpu),
				      __alignof__(struct lttng_counter_cpu));
	if (!cpu_counters)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		per_cpu(lttng_cpu.counting.counters, cpu) = lttng_counters_of(cpu);
	return 0;
}

static void counters_exit(void)
{
	free_percpu(cpu_counters);
}

LTTNG_PART(counters, counters_init, counters_exit);

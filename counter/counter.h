/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A counter is one running total per CPU of one thing that is counted, shared by all who want it.
 * Its slot is its place among the open counters. counter/counter.c keeps them, and this file is how
 * probes read them.
 */
#ifndef TALLYTRACE_COUNTER_COUNTER_H
#define TALLYTRACE_COUNTER_COUNTER_H

#include <linux/hrtimer.h>

#include "base/frame.h"
#include "counter/gap.h"
#include "counter/register.h"
#include "counter/spec.h"

struct seq_file;

enum lttng_read_method {
	LTTNG_READ_NONE, /* in a gap */
	LTTNG_READ_COUNT, /* perf keeps the event's count up to date */
	LTTNG_READ_PMU, /* through pmu->read */
	LTTNG_READ_REGISTER,
	LTTNG_READ_AT_SWITCH, /* by @access, and only in sched_switch */
};

/* A counter on one CPU, which alone writes to this. */
struct lttng_counter_cpu {
	struct perf_event *event;
	u64 base; /* the total less the count of @event */
	/*
	 * The last reading that the slow path has cached. perf changes the event's count, index or
	 * state before it touches the register. So while those are as they were, the total is
	 * @cached_total plus what the register has gained since @cached_raw.
	 */
	u64 cached_count;
	u64 cached_total;
	u64 cached_raw;
	int cached_index;
	unsigned int number; /* of the register */
	u64 last; /* the latest total given out */
	u64 mask;
	enum lttng_read_method method;

	/* The fast path needs none of the rest. */
	enum lttng_read_method access; /* @method, were it not for @at_switch or a gap */
	bool at_switch;
	u8 readers; /* in the slow path; more than one in an NMI */
	u8 nr_registers;
	u32 lead; /* the event's count less its prev_count; see lead_of() */
	u32 read_ns; /* what one read took when the event started */
	u64 cached_time;
	u64 floor; /* the total when the latest event stopped */
	struct lttng_gap_log gaps;
	struct hrtimer wrap_timer; /* for a PMU that does not interrupt when a register wraps */
} __aligned(128);

/* Under lttng_lock. Returns the counter's slot, or an error. @name is for messages. */
int lttng_counter_get(const struct lttng_spec *spec, const char *name);
void lttng_counter_put(unsigned int slot);
const struct lttng_spec *lttng_counter_spec(unsigned int slot);
/* How long one read takes on the slowest online CPU. */
u32 lttng_counter_read_ns(unsigned int slot);
void lttng_counters_show(struct seq_file *file);

/* Indexed by slot. */
struct lttng_counter_cpu *lttng_counters_of(unsigned int cpu);
u64 lttng_counter_read_slowly(struct lttng_counter_cpu *counter, struct lttng_frame *frame);

/*
 * The latest total. A probe that was interrupted by the event's stop may store an older one in
 * @last afterwards, so @floor keeps it from falling.
 */
static inline u64 lttng_counter_last(const struct lttng_counter_cpu *counter)
{
	return max(READ_ONCE(counter->last), READ_ONCE(counter->floor));
}

/* Returns false if only lttng_counter_read_slowly() can give the total now. */
static __always_inline bool lttng_counter_read_quickly(struct lttng_counter_cpu *counter,
						       u64 *total)
{
#ifdef CONFIG_PERF_EVENTS
	enum lttng_read_method method = READ_ONCE(counter->method);
	struct perf_event *event = READ_ONCE(counter->event);
	u64 value;

	if (likely(method == LTTNG_READ_REGISTER)) {
		u64 count = READ_ONCE(counter->cached_count);
		int index = READ_ONCE(counter->cached_index);

		/*
		 * Partner: cache_reading(). If an interrupt caches another reading from here on,
		 * the test below fails, so we never mix the two.
		 */
		barrier();
		value = lttng_register_read(counter->number);
		value -= counter->cached_raw;
		value = counter->cached_total + lttng_register_wrap(value, counter->mask);
		barrier();
		if (unlikely(local64_read(&event->count) != count ||
			     READ_ONCE(event->hw.idx) != index || READ_ONCE(event->hw.state)))
			return false;
	} else if (likely(method == LTTNG_READ_COUNT)) {
		value = counter->base + local64_read(&event->count);
	} else {
		return false;
	}
	WRITE_ONCE(counter->last, value);
	*total = value;
	return true;
#else
	return false;
#endif
}

static __always_inline u64 lttng_counter_read(struct lttng_counter_cpu *counter,
					      struct lttng_frame *frame)
{
	u64 total;

	if (likely(lttng_counter_read_quickly(counter, &total)))
		return total;
	return lttng_counter_read_slowly(counter, frame);
}

/* Puts the CPU's totals for these @slots into the frame. */
static __always_inline void lttng_counters_read(struct lttng_frame *frame, u64 slots)
{
	struct lttng_counter_cpu *counters = frame->counting.counters;

	for (; slots; slots &= slots - 1) {
		unsigned long slot = __ffs64(slots);

		frame->values[slot] = lttng_counter_read(&counters[slot], frame);
	}
}

#endif

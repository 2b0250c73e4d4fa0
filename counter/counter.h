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

/*
 * How the fast path reads a counter, if not from the register of that number. 0 is a register, so
 * a slot must not be read before it is opened.
 */
#define LTTNG_QUICK_COUNT (-1) /* as LTTNG_READ_COUNT does */
#define LTTNG_QUICK_NEVER (-2)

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
	int quick; /* @number while that reading is cached, or one of the two above */
	u64 last; /* the latest total given out */
	u64 mask;

	/* The fast path needs none of the rest. */
	enum lttng_read_method method;
	unsigned int number; /* of the register */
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

/*
 * Returns false if only lttng_counter_read_slowly() can give the total now.
 *
 * A probe that is @outside_perf sees an event only between two of perf's changes. Each of those
 * alters the count, so the index and the state need no test.
 */
static __always_inline bool lttng_counter_read_quickly(struct lttng_counter_cpu *counter,
						       bool outside_perf, u64 *total)
{
#ifdef CONFIG_PERF_EVENTS
	u64 count = READ_ONCE(counter->cached_count);
	int index = outside_perf ? 0 : READ_ONCE(counter->cached_index);
	/*
	 * Partner: cache_reading(). If an interrupt caches another reading from here on, the test
	 * below fails, so we never mix the two.
	 */
	int quick = READ_ONCE(counter->quick);
	struct perf_event *event;
	u64 value;

	barrier();
	if (likely(quick >= 0)) {
		value = lttng_register_read(quick);
		value -= counter->cached_raw;
		value = counter->cached_total + lttng_register_wrap(value, counter->mask);
		/* The partner is an interrupt that handles an overflow. */
		barrier();
		event = counter->event;
		if (unlikely(local64_read(&event->count) != count))
			return false;
		if (!outside_perf &&
		    unlikely(READ_ONCE(event->hw.idx) != index || READ_ONCE(event->hw.state)))
			return false;
	} else if (likely(quick == LTTNG_QUICK_COUNT)) {
		value = counter->base + local64_read(&counter->event->count);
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

	if (likely(lttng_counter_read_quickly(counter, false, &total)))
		return total;
	return lttng_counter_read_slowly(counter, frame);
}

/* Slots are given out from the lowest, so most sessions use none but these. */
#define LTTNG_FIRST_SLOTS 4

/* Puts the CPU's totals for these @slots into the frame. Returns false if that takes a call. */
static __always_inline bool lttng_counters_read_quickly(struct lttng_frame *frame, u64 slots,
							bool outside_perf)
{
	struct lttng_counter_cpu *counters = frame->counting.counters;
	unsigned long slot;

#pragma GCC unroll 4
	for (slot = 0; slot < LTTNG_FIRST_SLOTS; slot++)
		if (likely(slots & BIT(slot)) &&
		    !lttng_counter_read_quickly(&counters[slot], outside_perf,
						&frame->values[slot]))
			return false;
	for (slots &= -BIT_ULL(LTTNG_FIRST_SLOTS); unlikely(slots); slots &= slots - 1) {
		slot = __ffs64(slots);
		if (!lttng_counter_read_quickly(&counters[slot], outside_perf,
						&frame->values[slot]))
			return false;
	}
	return true;
}

/* The same, whatever it takes. */
void lttng_counters_read(struct lttng_frame *frame, u64 slots);

#endif

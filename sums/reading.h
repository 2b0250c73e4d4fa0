/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A tally's place in one counter: the total up to which rows have been charged.
 *
 * An armed reading finds its growth in half the instructions of lttng_counter_read(). That function
 * must also work inside perf's code. Our probes never fire there, so they see an event only between
 * perf's changes, and each of those alters its count. A reading stays armed only while the CPU's
 * gap_epoch stands, which covers the stop and the release of the event.
 */
#ifndef TALLYTRACE_SUMS_READING_H
#define TALLYTRACE_SUMS_READING_H

#include <asm/local64.h>

#include "counter/counter.h"

struct lttng_reading {
	/* These are set while it is armed. */
	const local64_t *count; /* the perf event's */
	u64 seen; /* the register at the last charge, or if there is none, the count */
	u64 period; /* the count for which the register goes on from there */
	u32 number; /* of the register */
	bool has_register;
	u64 mask;
	u64 armed_at; /* what @seen was when @charged was last right */

	struct lttng_counter_cpu *counter; /* NULL after the last one, as is @count */
	u64 charged;
};

/* Returns false for a counter that must be read in the general way. */
static inline bool lttng_reading_arm(struct lttng_reading *reading)
{
#ifdef CONFIG_PERF_EVENTS
	const struct lttng_counter_cpu *counter = reading->counter;
	enum lttng_read_method method = READ_ONCE(counter->method);

	reading->has_register = method == LTTNG_READ_REGISTER;
	if (reading->has_register) {
		reading->period = READ_ONCE(counter->cached_count);
		/* Partner: cache_reading(). If an NMI caches another, @period is out of date. */
		barrier();
		if (READ_ONCE(counter->cached_index) < 0 ||
		    reading->charged < counter->cached_total)
			return false;
		reading->seen = counter->cached_raw + reading->charged - counter->cached_total;
		reading->number = counter->number;
		reading->mask = counter->mask;
	} else if (method == LTTNG_READ_COUNT) {
		reading->seen = reading->charged - counter->base;
	} else {
		return false;
	}
	reading->count = &counter->event->count;
	reading->armed_at = reading->seen;
	return true;
#else
	return false;
#endif
}

/* Brings @charged up to date. A register gains less than its width while the count stands. */
static inline void lttng_reading_disarm(struct lttng_reading *reading)
{
	u64 gain = reading->seen - reading->armed_at;

	reading->charged += reading->has_register ? lttng_register_wrap(gain, reading->mask) : gain;
}

/* Adds an armed reading's growth to @sum. Returns false, having done nothing, if it cannot. */
static __always_inline bool lttng_reading_charge(struct lttng_reading *reading, u64 *sum)
{
	const local64_t *count = reading->count;
	u64 seen = reading->seen, now;

	if (reading->has_register) {
		now = lttng_register_read(reading->number);
		/* The partner is an NMI that handles an overflow. */
		barrier();
		if (unlikely(local64_read(count) != reading->period))
			return false;
		*sum += lttng_register_wrap(now - seen, reading->mask);
	} else {
		now = local64_read(count);
		*sum += now - seen;
	}
	reading->seen = now;
	return true;
}

#endif

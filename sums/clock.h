/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The clock of sums, in nanoseconds. Only its differences are shown, so it need not be that of
 * traces. CPUs may disagree a little. It is read with preemption off.
 */
#ifndef TALLYTRACE_SUMS_CLOCK_H
#define TALLYTRACE_SUMS_CLOCK_H

#include <linux/math64.h>
#include <linux/sched/clock.h>

#include "compat/timer.h"

#define LTTNG_CLOCK_SHIFT 32

struct lttng_clock_scale {
	u64 factor; /* from the timer register's ticks; 0 while the scheduler's clock is used */
	u64 offset;
};

extern struct lttng_clock_scale lttng_clock_scale;

u64 lttng_sums_clock(void);

/* Returns false if only lttng_sums_clock() can tell the time. */
static __always_inline bool lttng_sums_clock_quickly(u64 *now)
{
	u64 factor;

	if (!COMPAT_HAS_TIMER) {
		*now = local_clock();
		return true;
	}
	/* Partner: use_timer(). With the factor we find its offset. */
	factor = smp_load_acquire(&lttng_clock_scale.factor);
	*now = mul_u64_u64_shr(compat_timer_read(), factor, LTTNG_CLOCK_SHIFT) +
	       lttng_clock_scale.offset;
	return likely(factor);
}

/* How much later @now is than @then, which may come from another CPU; 0 if it is not later. */
static __always_inline u64 lttng_since(u64 then, u64 now)
{
	return max_t(s64, now - then, 0);
}

#endif

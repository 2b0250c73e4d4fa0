/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The clock of sums, in nanoseconds. Only its differences are shown, so it need not be that of
 * traces. CPUs may disagree a little. It is read with preemption off.
 */
#ifndef TALLYTRACE_SUMS_CLOCK_H
#define TALLYTRACE_SUMS_CLOCK_H

#include <linux/sched/clock.h>

#include "base/clock.h"

/*
 * On x86 the scheduler's clock is cheap with every clocksource, which that of traces is not. On
 * arm64 it takes three times as many instructions.
 */
#define LTTNG_SUMS_USE_SCHEDULER_CLOCK IS_ENABLED(CONFIG_X86)

static inline u64 lttng_sums_clock(void)
{
	return LTTNG_SUMS_USE_SCHEDULER_CLOCK ? local_clock() : lttng_clock();
}

/* Returns false if only lttng_sums_clock() can tell the time. */
static __always_inline bool lttng_sums_clock_quickly(u64 *now)
{
	if (!LTTNG_SUMS_USE_SCHEDULER_CLOCK)
		return lttng_clock_quickly(now);
	*now = local_clock();
	return true;
}

/* How much later @now is than @then, which may come from another CPU; 0 if it is not later. */
static __always_inline u64 lttng_since(u64 then, u64 now)
{
	return max_t(s64, now - then, 0);
}

#endif

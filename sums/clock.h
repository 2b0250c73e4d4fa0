/* SPDX-License-Identifier: GPL-2.0-only */
/* The clock of sums. Only its differences are shown, so it need not be that of traces. */
#ifndef TALLYTRACE_SUMS_CLOCK_H
#define TALLYTRACE_SUMS_CLOCK_H

#include <linux/sched/clock.h>

/* Nanoseconds, with preemption off. CPUs may disagree a little. */
static __always_inline u64 lttng_sums_clock(void)
{
	return local_clock();
}

/* How much later @now is than @then, which may come from another CPU; 0 if it is not later. */
static __always_inline u64 lttng_since(u64 then, u64 now)
{
	return max_t(s64, now - then, 0);
}

#endif

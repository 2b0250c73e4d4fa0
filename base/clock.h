/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * CLOCK_MONOTONIC in nanoseconds, in any context. Where it can, this reads the timer register and
 * scales it with a copy of the timekeeper's own factors. That gives the kernel's result in a
 * quarter of the instructions, since it makes none of the kernel's three calls.
 */
#ifndef TALLYTRACE_BASE_CLOCK_H
#define TALLYTRACE_BASE_CLOCK_H

#include <linux/ktime.h>

#include "compat/timer.h"

#define LTTNG_CLOCK_SHIFT 32

/* The time is @base + (((register - @origin) * @factor + @fraction) >> LTTNG_CLOCK_SHIFT). */
struct lttng_clock_scale {
	u64 sequence; /* odd during an update */
	u64 origin;
	u64 factor;
	u64 fraction;
	u64 base;
	/* How far past @origin the register may be; 0 while only the kernel can tell the time. */
	u64 reach;
};

extern struct lttng_clock_scale lttng_clock_scale;

/* Returns false if only lttng_clock() can tell the time. It never waits for an update. */
static __always_inline bool lttng_clock_quickly(u64 *now)
{
	const struct lttng_clock_scale *scale = &lttng_clock_scale;
	u64 sequence, reach, ticks;

	if (!COMPAT_HAS_TIMER)
		return false;
	/*
	 * Partner: the last store of set_scale(). Clearing the low bit makes the comparison below
	 * fail if an update is under way.
	 */
	sequence = smp_load_acquire(&scale->sequence) & ~1ULL;
	ticks = compat_timer_read() - scale->origin;
	reach = scale->reach;
	*now = scale->base + ((ticks * scale->factor + scale->fraction) >> LTTNG_CLOCK_SHIFT);
	/* The compiler would otherwise keep all the factors until the time is used. */
	OPTIMIZER_HIDE_VAR(*now);
	/* Partner: its barrier. If we have seen a part of a later update, we see its sequence. */
	smp_rmb();
	return likely(ticks < reach && READ_ONCE(scale->sequence) == sequence);
}

static __always_inline u64 lttng_clock(void)
{
	u64 now;

	return lttng_clock_quickly(&now) ? now : ktime_get_mono_fast_ns();
}

/* Whether the register is being used, for debugfs. */
static inline bool lttng_clock_is_direct(void)
{
	return READ_ONCE(lttng_clock_scale.reach);
}

#endif

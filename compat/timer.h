/* SPDX-License-Identifier: GPL-2.0-only */
/* The timer register behind CLOCK_MONOTONIC, and the timekeeper's factors for it. */
#ifndef TALLYTRACE_COMPAT_TIMER_H
#define TALLYTRACE_COMPAT_TIMER_H

#include <linux/types.h>

#include "generated/features.h"

#if defined(COMPAT_TIMEKEEPER) && defined(COMPAT_EXPORTS_pvclock_gtod_register_notifier) && \
	defined(COMPAT_EXPORTS_pvclock_gtod_unregister_notifier)
#define COMPAT_HAS_FACTORS
#endif

#if defined(COMPAT_HAS_FACTORS) && defined(CONFIG_ARM64)

#include <asm/barrier.h>
#include <asm/sysreg.h>

#define COMPAT_HAS_TIMER 1
/* The driver takes these modes away from a timer that needs a workaround to be read. */
#define COMPAT_TIMER_MODES (BIT(VDSO_CLOCKMODE_ARCHTIMER) | BIT(VDSO_CLOCKMODE_ARCHTIMER_NOCOMPAT))

static __always_inline u64 compat_timer_read(void)
{
	u64 ticks, zero;

	/* Without this the CPU could read the timer ahead of the instructions before it. */
	isb();
	ticks = read_sysreg(cntvct_el0);
	/* Barriers order only memory accesses, so this load stands for the read at the next one. */
	asm volatile("eor %0, %1, %1\n\tldr xzr, [sp, %0]" : "=r"(zero) : "r"(ticks));
	return ticks;
}

#elif defined(COMPAT_HAS_FACTORS) && defined(CONFIG_X86_64)

#include <asm/tsc.h>

#define COMPAT_HAS_TIMER   1
#define COMPAT_TIMER_MODES BIT(VDSO_CLOCKMODE_TSC)

static __always_inline u64 compat_timer_read(void)
{
	return rdtsc_ordered();
}

#else

#define COMPAT_HAS_TIMER 0

static inline u64 compat_timer_read(void)
{
	return 0;
}

#endif

#endif

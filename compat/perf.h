/* SPDX-License-Identifier: GPL-2.0-only */
/* The differences that matter for reading PMU registers directly. */
#ifndef TALLYTRACE_COMPAT_PERF_H
#define TALLYTRACE_COMPAT_PERF_H

#include <linux/perf_event.h>

#include "generated/features.h"

#ifdef COMPAT_CPUID_API
#include <asm/cpuid/api.h>
#else
#include <asm/processor.h>
#endif

/* The architecture's number for the counter at perf's @index. The cycle counter is 31. */
static inline unsigned int compat_arm_counter(int index)
{
#ifdef COMPAT_ARM_CYCLE_INDEX
	return index;
#else
	return (index - 1) & 31;
#endif
}

#endif

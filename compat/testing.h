/* SPDX-License-Identifier: GPL-2.0-only */
/* For the test modules. */
#ifndef TALLYTRACE_COMPAT_TESTING_H
#define TALLYTRACE_COMPAT_TESTING_H

#include <linux/hrtimer.h>

#include "generated/features.h"

static inline void compat_hrtimer_setup(struct hrtimer *timer,
					enum hrtimer_restart (*function)(struct hrtimer *),
					enum hrtimer_mode mode)
{
#ifdef COMPAT_HRTIMER_SETUP
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, mode);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, mode);
	timer->function = function;
#endif
}

#ifdef CONFIG_X86
#include <asm/apic.h>

static inline void compat_send_nmi(unsigned int cpu)
{
#ifdef COMPAT_APIC_CALLS
	__apic_send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
#else
	apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
#endif
}
#endif

#endif

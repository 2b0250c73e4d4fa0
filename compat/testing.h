/* SPDX-License-Identifier: GPL-2.0-only */
/* For the test modules. */
#ifndef TALLYTRACE_COMPAT_TESTING_H
#define TALLYTRACE_COMPAT_TESTING_H

#include "compat/hrtimer.h"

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

/* SPDX-License-Identifier: GPL-2.0-only */
/* The timer register behind the scheduler's clock, where reading it directly saves much. */
#ifndef TALLYTRACE_COMPAT_TIMER_H
#define TALLYTRACE_COMPAT_TIMER_H

#include <linux/delay.h>
#include <linux/percpu.h>

#ifdef CONFIG_ARM64

#include <asm/arch_timer.h>

#define COMPAT_HAS_TIMER true

/* In hertz; or 0 if only the kernel's driver can be trusted to read it. */
static inline u32 compat_timer_rate(void)
{
	u32 rate = read_sysreg(cntfrq_el0);
#ifdef CONFIG_ARM_ARCH_TIMER_OOL_WORKAROUND
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (per_cpu(timer_unstable_counter_workaround, cpu))
			return 0;
#endif
	/* Some firmware sets the register wrongly. The delay loop has the rate that the driver uses. */
	return rate / HZ == loops_per_jiffy ? rate : 0;
}

static __always_inline u64 compat_timer_read(void)
{
	isb();
	return read_sysreg(cntvct_el0);
}

#else

#define COMPAT_HAS_TIMER false

static inline u32 compat_timer_rate(void)
{
	return 0;
}

static inline u64 compat_timer_read(void)
{
	return 0;
}

#endif

#endif

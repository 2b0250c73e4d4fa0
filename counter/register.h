/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reading a core PMU's counter register directly, at a fifth of the cost of pmu->read.
 *
 * lttng_register_mask() gives the bits that count, or 0 if @event is not one that we know
 * how to read. lttng_register_of() names the register of a running event, if it is on one
 * that lttng_register_known() accepts, given lttng_nr_registers(): perf may move it at any time.
 * lttng_register_is_enabled() is false while perf starts or stops the event, where the event's
 * state does not tell. lttng_registers_may_be_reloading() is false if perf cannot now be
 * handling an overflow. lttng_regs_irqs_on() is true if interrupted code had interrupts on.
 */
#ifndef TALLYTRACE_COUNTER_REGISTER_H
#define TALLYTRACE_COUNTER_REGISTER_H

#include <linux/perf_event.h>
#include <linux/string.h>

#include "compat/perf.h"

#if defined(CONFIG_ARM64) && defined(CONFIG_HW_PERF_EVENTS)

#define LTTNG_CYCLE_REGISTER 31

static inline unsigned int lttng_register_of(const struct perf_event *event)
{
	return compat_arm_counter(event->hw.idx);
}

/* PMCR_EL0.N, which leaves out the cycle counter. */
static inline unsigned int lttng_nr_registers(void)
{
	return read_sysreg(pmcr_el0) >> 11 & 0x1f;
}

/* Reading any other traps. Above the cycle counter lies one for instructions alone. */
static inline bool lttng_register_known(const struct perf_event *event, unsigned int nr_registers)
{
	return lttng_register_of(event) < nr_registers ||
	       lttng_register_of(event) == LTTNG_CYCLE_REGISTER;
}

static inline u64 lttng_register_mask(const struct perf_event *event)
{
	const char *name = event->pmu->name ?: "";

	/* The flags mark the wider counters, some of which are two registers chained. */
	if ((!strstarts(name, "armv8_") && !strstarts(name, "armv9_")) ||
	    event->hw.flags & PERF_EVENT_FLAG_ARCH)
		return 0;
	return U32_MAX;
}

static inline bool lttng_register_is_enabled(unsigned int number)
{
	return read_sysreg(pmcntenset_el0) & BIT(number);
}

/* The driver turns the whole PMU off (PMCR_EL0.E) in its interrupt handler. */
static inline bool lttng_registers_may_be_reloading(void)
{
	return !(read_sysreg(pmcr_el0) & 1);
}

/* With pseudo-NMIs, the kernel masks interrupts without this bit. */
static inline bool lttng_regs_irqs_on(const struct pt_regs *regs)
{
	return user_mode(regs) || (!(regs->pstate & PSR_I_BIT) && !system_uses_irq_prio_masking());
}

/* checkpatch: ignore MACRO_WITH_FLOW_CONTROL: a register's name is part of the instruction */
/* checkpatch: ignore MULTISTATEMENT_MACRO_USE_DO_WHILE: the same */
/* checkpatch: ignore COMPLEX_MACRO: the same */
/* clang-format off */
#define LTTNG_REGISTER(n) case n: return read_sysreg(pmevcntr##n##_el0)

static __always_inline u64 lttng_register_read(unsigned int number)
{
	if (number >= LTTNG_CYCLE_REGISTER)
		return read_sysreg(pmccntr_el0);
	/* perf gives out registers from the lowest. */
	if (likely(!number))
		return read_sysreg(pmevcntr0_el0);
	switch (number) {
	LTTNG_REGISTER(1); LTTNG_REGISTER(2); LTTNG_REGISTER(3);
	LTTNG_REGISTER(4); LTTNG_REGISTER(5); LTTNG_REGISTER(6); LTTNG_REGISTER(7);
	LTTNG_REGISTER(8); LTTNG_REGISTER(9); LTTNG_REGISTER(10); LTTNG_REGISTER(11);
	LTTNG_REGISTER(12); LTTNG_REGISTER(13); LTTNG_REGISTER(14); LTTNG_REGISTER(15);
	LTTNG_REGISTER(16); LTTNG_REGISTER(17); LTTNG_REGISTER(18); LTTNG_REGISTER(19);
	LTTNG_REGISTER(20); LTTNG_REGISTER(21); LTTNG_REGISTER(22); LTTNG_REGISTER(23);
	LTTNG_REGISTER(24); LTTNG_REGISTER(25); LTTNG_REGISTER(26); LTTNG_REGISTER(27);
	LTTNG_REGISTER(28); LTTNG_REGISTER(29); LTTNG_REGISTER(30);
	}
	return 0;
}
/* clang-format on */

#elif defined(CONFIG_X86_64) && defined(CONFIG_PERF_EVENTS)

static inline unsigned int lttng_register_of(const struct perf_event *event)
{
	return event->hw.event_base_rdpmc;
}

/* Above the first three fixed counters lie the top-down ones, which are not plain counts. */
static inline unsigned int lttng_nr_registers(void)
{
	return INTEL_PMC_IDX_FIXED + 3;
}

static inline bool lttng_register_known(const struct perf_event *event, unsigned int nr_registers)
{
	return event->hw.idx < nr_registers;
}

static inline u64 lttng_register_mask(const struct perf_event *event)
{
	static const char *const core_pmus[] = { "cpu", "cpu_core", "cpu_atom" };
	unsigned int width = 0;

	if (match_string(core_pmus, ARRAY_SIZE(core_pmus), event->pmu->name ?: "") < 0)
		return 0;
	if (boot_cpu_data.x86_vendor == X86_VENDOR_AMD)
		width = 48;
	else if (boot_cpu_has(X86_FEATURE_ARCH_PERFMON))
		width = cpuid_eax(0xa) >> 16 & 0xff;
	return width >= 32 && width <= 64 ? GENMASK_ULL(width - 1, 0) : 0;
}

/* The driver keeps an event in the stopped state while it moves it. */
static inline bool lttng_register_is_enabled(unsigned int number)
{
	return true;
}

static inline bool lttng_registers_may_be_reloading(void)
{
	return true;
}

static inline bool lttng_regs_irqs_on(const struct pt_regs *regs)
{
	return regs->flags & X86_EFLAGS_IF;
}

/* The kernel's own helper fires a tracepoint. */
static __always_inline u64 lttng_register_read(unsigned int number)
{
	u64 low, high;

	asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number));
	return high << 32 | low;
}

#else

static inline unsigned int lttng_register_of(const struct perf_event *event)
{
	return 0;
}

static inline unsigned int lttng_nr_registers(void)
{
	return 0;
}

static inline bool lttng_register_known(const struct perf_event *event, unsigned int nr_registers)
{
	return false;
}

static inline u64 lttng_register_mask(const struct perf_event *event)
{
	return 0;
}

static inline bool lttng_register_is_enabled(unsigned int number)
{
	return false;
}

static inline bool lttng_registers_may_be_reloading(void)
{
	return true;
}

static inline bool lttng_regs_irqs_on(const struct pt_regs *regs)
{
	return user_mode(regs);
}

static __always_inline u64 lttng_register_read(unsigned int number)
{
	return 0;
}

#endif

/* The difference of two readings, cut to the register's width. */
static __always_inline u64 lttng_register_wrap(u64 difference, u64 mask)
{
	return IS_ENABLED(CONFIG_ARM64) ? (u32)difference : difference & mask;
}

#endif

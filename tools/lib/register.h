/* SPDX-License-Identifier: MIT */
/* The instruction that reads a counter in user space. @number is the mapped page's index less 1. */
#ifndef TALLYTRACE_LIB_REGISTER_H
#define TALLYTRACE_LIB_REGISTER_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__) || defined(__i386__)

#define TT_CONFIG1_USER_ACCESS 0

static inline bool tt_read_register(uint32_t number, uint64_t *raw)
{
	uint32_t low, high;

	asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number));
	*raw = (uint64_t)high << 32 | low;
	return true;
}

#elif defined(__aarch64__)

/* The term "rdpmc" of the PMUv3 driver, without which it offers no register. */
#define TT_CONFIG1_USER_ACCESS 0x2
#define TT_CYCLE_COUNTER       31
#define TT_PMUSERENR_READ      0x8

static inline bool tt_read_register(uint32_t number, uint64_t *raw)
{
	uint64_t allowed, entry;

	/* Clearing kernel.perf_user_access leaves the page as it was, but shows here at once. */
	asm volatile("mrs %0, pmuserenr_el0" : "=r"(allowed));
	if (!(allowed & TT_PMUSERENR_READ) || number > TT_CYCLE_COUNTER)
		return false;
	if (number == TT_CYCLE_COUNTER) {
		asm volatile("mrs %0, pmccntr_el0" : "=r"(*raw));
		return true;
	}
	/*
	 * Each counter has an instruction of its own, so jump into a table of them. Selecting one
	 * with PMSELR_EL0 would not do: a signal handler could select another in between. "hint 36"
	 * is the landing pad for branch target identification.
	 */
	asm volatile(
		"	adr	%1, 1f\n"
		"	add	%1, %1, %2\n"
		"	br	%1\n"
		"1:\n"
		"	.irp	n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
		"	hint	36\n"
		"	mrs	%0, pmevcntr\\n\\()_el0\n"
		"	b	2f\n"
		"	.endr\n"
		"2:\n"
		: "=r"(*raw), "=&r"(entry)
		: "r"((uint64_t)number * 12));
	return true;
}

#else

#define TT_CONFIG1_USER_ACCESS 0

static inline bool tt_read_register(uint32_t number, uint64_t *raw)
{
	(void)number;
	(void)raw;
	return false;
}

#endif
#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* The two probes of system calls, and the tables that they read. syscall.c fills those in. */
#ifndef TALLYTRACE_PROBES_SYSCALL_RECORD_H
#define TALLYTRACE_PROBES_SYSCALL_RECORD_H

#include <tallytrace/sums.h>

#include "probes/syscall/syscall.h"

/*
 * This is above every call's number, and is all ones so that it can serve as a mask. Its slot has
 * the call "unknown", as do all the unused slots.
 */
#define LTTNG_UNKNOWN_CALL TALLYTRACE_ABI_UNKNOWN_CALL

enum lttng_call_abi {
	LTTNG_NATIVE,
	LTTNG_COMPAT,
	LTTNG_NR_CALL_ABIS
};

extern struct lttng_syscall *lttng_calls[LTTNG_NR_CALL_ABIS][LTTNG_UNKNOWN_CALL + 1];

/* Whose calls a probe must look at. */
enum lttng_callers {
	LTTNG_NO_CALLERS,
	LTTNG_FOLLOWED_CALLERS = BIT(0),
	LTTNG_ALL_CALLERS = BIT(1),
};

/* @callers is a u8 of those for each call, whatever its ABI, by the low bits of its number. */
void lttng_on_call_entry(void *callers, struct pt_regs *regs, long id);
void lttng_on_call_exit(void *callers, struct pt_regs *regs, long ret);

#endif

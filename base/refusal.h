/* SPDX-License-Identifier: GPL-2.0-only */
/* Why a command was refused: one line for the kernel log, which the caller can also ask for. */
#ifndef TALLYTRACE_BASE_REFUSAL_H
#define TALLYTRACE_BASE_REFUSAL_H

#include <linux/compiler.h>
#include <linux/security.h>
#include <tallytrace/abi.h>

/* Returns @error, a negative errno. The arguments may hold any bytes. */
__printf(2, 3) int lttng_refuse(int error, const char *format, ...);
/* Removes the calling thread's refusal, and copies it to @out if that is not NULL. */
void lttng_refusal_take(struct tallytrace_abi_refusal *out);
/* Refuses @what, with EPERM, if the kernel is locked down for @reason. */
int lttng_check_lockdown(enum lockdown_reason reason, const char *what);

#endif

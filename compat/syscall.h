/* SPDX-License-Identifier: GPL-2.0-only */
/* Which table of system calls the current one is from. */
#ifndef TALLYTRACE_COMPAT_SYSCALL_H
#define TALLYTRACE_COMPAT_SYSCALL_H

#include <linux/compat.h>

static __always_inline bool compat_in_32_bit_call(void)
{
#ifdef CONFIG_X86
	/* x32 is not the 32-bit ABI; its numbers have a high bit, which makes them unknown. */
	return in_ia32_syscall();
#else
	return in_compat_syscall();
#endif
}

#endif

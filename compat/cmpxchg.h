/* SPDX-License-Identifier: GPL-2.0-only */
/* A compare-and-exchange that is atomic for this CPU alone, and that may fail for no reason. */
#ifndef TALLYTRACE_COMPAT_CMPXCHG_H
#define TALLYTRACE_COMPAT_CMPXCHG_H

#include <linux/atomic.h>

/* With no loop and no choice of instructions at boot, this is half of arm64's cmpxchg_local(). */
static __always_inline bool compat_cmpxchg_local_weak(unsigned long *word, unsigned long old,
						      unsigned long new)
{
#ifdef CONFIG_ARM64
	unsigned long failed;

	asm volatile("ldxr %0, %1\n\t"
		     "eor %0, %0, %2\n\t"
		     "cbnz %0, 1f\n\t"
		     "stxr %w0, %3, %1\n"
		     "1:"
		     : "=&r"(failed), "+Q"(*word)
		     : "r"(old), "r"(new)
		     : "memory");
	return !failed;
#else
	return cmpxchg_local(word, old, new) == old;
#endif
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading the current process's memory from a probe. */
#ifndef TALLYTRACE_COMPAT_UACCESS_H
#define TALLYTRACE_COMPAT_UACCESS_H

#include <linux/uaccess.h>

/*
 * Works in any context, and returns false if some page is not in memory. copy_from_user_nofault()
 * would not do on early 6.1 kernels. There it takes a lock to check a destination in vmalloc space,
 * and does not notice an x86 NMI that has come in the middle of a change of address space.
 */
static inline bool compat_peek_user(void *to, unsigned long address, size_t size)
{
	const void __user *from = (const void __user *)address;
#ifdef CONFIG_X86_64
	return !copy_from_user_nmi(to, from, size);
#else
	bool done;

	pagefault_disable();
	done = access_ok(from, size) && !raw_copy_from_user(to, from, size);
	pagefault_enable();
	return done;
#endif
}

#endif

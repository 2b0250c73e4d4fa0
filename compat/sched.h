/* SPDX-License-Identifier: GPL-2.0-only */
/* Preemption in probes, migration, and the return addresses of user stacks. */
#ifndef TALLYTRACE_COMPAT_SCHED_H
#define TALLYTRACE_COMPAT_SCHED_H

#include <linux/sched.h>

#include "generated/features.h"

/* Whether a tracepoint turns preemption off to call its probes. Those of system calls differ. */
#define COMPAT_PROBES_PINNED	     (!__is_defined(COMPAT_PREEMPTIBLE_PROBES))
#define COMPAT_SYSCALL_PROBES_PINNED (!__is_defined(COMPAT_PREEMPTIBLE_SYSCALL_PROBES))

static inline bool compat_migration_disabled(const struct task_struct *task)
{
#ifdef CONFIG_SMP
	return task->migration_disabled;
#else
	return false;
#endif
}

/* A return address without its pointer authentication code. */
static inline unsigned long compat_strip_user_address(unsigned long address)
{
#if defined(COMPAT_STRIP_USER_PAC)
	return ptrauth_strip_user_insn_pac(address);
#elif defined(CONFIG_ARM64)
	return ptrauth_strip_insn_pac(address);
#else
	return address;
#endif
}

#endif

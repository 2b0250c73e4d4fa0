/* SPDX-License-Identifier: GPL-2.0-only */
/* Which arguments of system calls are strings, and which are outputs. The kernel does not say. */
#ifndef TALLYTRACE_PROBES_SYSCALL_ROLES_H
#define TALLYTRACE_PROBES_SYSCALL_ROLES_H

/* The values are the letters of the table of exceptions. */
enum lttng_arg_role {
	LTTNG_ROLE_INPUT = 'i', /* recorded at the entry */
	LTTNG_ROLE_OUTPUT = 'o', /* at the exit */
	LTTNG_ROLE_BOTH = 'b',
	LTTNG_ROLE_STRING = 's', /* an input that is recorded as text */
};

enum lttng_arg_role lttng_arg_role(const char *call, unsigned int index, const char *name,
				   const char *type);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* A system call's two events, and the steps that make their payloads from its arguments. */
#ifndef TALLYTRACE_PROBES_SYSCALL_SYSCALL_H
#define TALLYTRACE_PROBES_SYSCALL_SYSCALL_H

#include "lttng-events.h"

#define LTTNG_SYSCALL_ARGS 6

struct syscall_metadata;

enum lttng_syscall_action {
	LTTNG_ARG_END,
	LTTNG_ARG_INTEGER,
	LTTNG_ARG_NARROW, /* a 32-bit task's, in a wider field */
	LTTNG_ARG_NARROW_SIGNED,
	LTTNG_ARG_STRING,
	LTTNG_ARG_ADDRESS, /* a socket's; the next argument is its length */
	LTTNG_ARG_PEER, /* the same, where the next argument points to the length */
	LTTNG_ARG_NUMBER, /* an int that the argument points to */
	LTTNG_ARG_PIPE, /* two descriptors */
};

struct lttng_syscall_step {
	u8 action;
	u8 index; /* of the argument */
	u8 size; /* of an integer's field, or of the task's pointers */
};

struct lttng_syscall_side {
	struct lttng_source source;
	struct lttng_syscall_step steps[LTTNG_SYSCALL_ARGS + 2];
	u16 slot; /* in the table of calls */
	struct lttng_event_desc desc;
};

struct lttng_syscall {
	struct lttng_syscall_side entry;
	struct lttng_syscall_side exit;
};

/*
 * Describes the call @name, with no @metadata if there is none. The call "unknown"
 * stands for all that have no description; its payloads start with the number.
 */
struct lttng_syscall *lttng_syscall_create(const char *name,
					   const struct syscall_metadata *metadata, bool compat);
void lttng_syscall_free(struct lttng_syscall *call);

/* Writes the fields that come from arguments. @ret is 0 at an entry. */
u8 *lttng_syscall_put_args(u8 *out, const struct lttng_syscall_step *step, struct pt_regs *regs,
			   long ret);
/* Lets a filter at the exit @source read the field @name of the entry. */
bool lttng_syscall_find_argument(const struct lttng_source *source, const char *name,
				 struct filter_variable *found);

#endif

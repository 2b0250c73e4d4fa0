/* SPDX-License-Identifier: GPL-2.0-only */
/* A system call's two events, and the steps that make their payloads from its arguments. */
#ifndef TALLYTRACE_PROBES_SYSCALL_SYSCALL_H
#define TALLYTRACE_PROBES_SYSCALL_SYSCALL_H

#include <linux/mm.h>
#include <linux/uaccess.h>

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
	/* The rest are in waits.c. Those that are READY are for an exit. */
	LTTNG_ARG_SETS, /* select's; the argument is their size, and the next three point to them */
	LTTNG_ARG_READY_SETS,
	LTTNG_ARG_POLL, /* an array; the next argument is its length */
	LTTNG_ARG_READY_POLL,
	LTTNG_ARG_READY_PPOLL,
	LTTNG_ARG_EPOLL_EVENT,
	LTTNG_ARG_READY_EPOLL, /* an array; the next argument is its room */
};

struct lttng_syscall_step {
	u8 action;
	u8 index; /* of the argument */
	u8 size; /* of an integer's field, or of the task's pointers */
	u8 word; /* of struct pt_regs that has the argument, in a side with a fixed size */
};

struct lttng_syscall_side {
	struct lttng_source source;
	/* The size of a payload that is made of registers alone, and can be recorded directly; or -1. */
	int fixed_size;
	struct lttng_syscall_step steps[2 * LTTNG_SYSCALL_ARGS];
	u16 slot; /* in the table of calls */
	bool is_narrowed; /* to followed processes */
	bool waits; /* its payload may take up to LTTNG_WAIT_PAYLOAD */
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

/* copy_from_user() takes the tag off an arm64 pointer, but the nofault variant does not. */
static inline bool lttng_read_user(void *to, unsigned long address, size_t size)
{
	return !copy_from_user_nofault(to, (const void __user *)untagged_addr(address), size);
}

/* Writes the fields that come from arguments. @ret is 0 at an entry. */
u8 *lttng_syscall_put_args(u8 *out, const struct lttng_syscall_step *step, struct pt_regs *regs,
			   long ret);
/* Lets a filter at the exit @source read the field @name of the entry. */
bool lttng_syscall_find_argument(const struct lttng_source *source, const char *name,
				 struct filter_variable *found);

#endif

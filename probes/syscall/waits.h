/* SPDX-License-Identifier: GPL-2.0-only */
/* The descriptors that select, poll and epoll wait for, as LTTng lays them out. */
#ifndef TALLYTRACE_PROBES_SYSCALL_WAITS_H
#define TALLYTRACE_PROBES_SYSCALL_WAITS_H

#include <linux/sizes.h>

#include "ctf/types.h"

/* No payload of these calls is longer, on either side. */
#define LTTNG_WAIT_PAYLOAD (6 * SZ_1K)

/* What one action writes. */
struct lttng_field_list {
	const struct ctf_field *fields;
	unsigned int count;
};

/* By enum lttng_syscall_action, for LTTNG_ARG_SETS and those after it. */
struct lttng_field_list lttng_wait_fields(u8 action);
/* @address is the step's argument, and @next the one after it. */
u8 *lttng_put_waits(u8 *out, u8 action, unsigned long address, unsigned long next, long ret);

#endif

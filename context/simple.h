/* SPDX-License-Identifier: GPL-2.0-only */
/* The contexts that are one value of fixed size, for records and for filters alike. */
#ifndef TALLYTRACE_CONTEXT_SIMPLE_H
#define TALLYTRACE_CONTEXT_SIMPLE_H

#include "ctf/types.h"

struct lttng_frame;

struct lttng_simple_context {
	struct ctf_field field;
	void (*read)(void *value, struct lttng_frame *frame, unsigned long arg);
	unsigned long arg;
};

/* The index of one of LTTng's contexts is its type. Our own follows them. */
#define LTTNG_CGROUP_ID_INDEX (LTTNG_CONTEXT_TIME_NS + 1)

u32 lttng_simple_context_index(u32 type);
/* Gives -EINVAL if @index is not that of a simple context, and -ENOSYS if this kernel lacks it. */
const struct lttng_simple_context *lttng_simple_context(u32 index);
/* NULL in both cases. */
const struct lttng_simple_context *lttng_simple_context_named(const char *name);

#endif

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

/* Gives -EINVAL if @type is not a simple context, and -ENOSYS if this kernel lacks it. */
const struct lttng_simple_context *lttng_simple_context(u32 type);
/* NULL in both cases. */
const struct lttng_simple_context *lttng_simple_context_named(const char *name);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For filters: the time that has elapsed since a system call, a span or a probed function began, or
 * how far a counter's thread view has grown since then. The call view does the latter for calls.
 */
#ifndef TALLYTRACE_COUNTER_GROWTH_H
#define TALLYTRACE_COUNTER_GROWTH_H

#include "counter/view.h"

enum lttng_growth_kind {
	LTTNG_GROWTH_IN_CALL,
	LTTNG_GROWTH_IN_SPAN,
	LTTNG_GROWTH_IN_FUNCTION,
};

struct lttng_growth {
	enum lttng_growth_kind kind;
	bool of_time;
	struct lttng_view view; /* unless @of_time */
	u64 opened; /* what began before this time has no start that we can use */
};

/* Under lttng_lock. @spec is NULL for the elapsed time. @name is for messages. */
int lttng_growth_open(struct lttng_growth *growth, enum lttng_growth_kind kind,
		      const struct lttng_spec *spec, const char *name);
void lttng_growth_close(const struct lttng_growth *growth);

/* Returns 0 if the beginning is not known, or the occurrence is not of that kind. */
u64 lttng_growth_read(const struct lttng_growth *growth, struct lttng_frame *frame);

#endif

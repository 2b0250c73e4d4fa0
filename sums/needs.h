/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes and the memory that sums share. Each exists only while some sums need it. */
#ifndef TALLYTRACE_SUMS_NEEDS_H
#define TALLYTRACE_SUMS_NEEDS_H

enum lttng_sums_need {
	LTTNG_NEED_RUNNING, /* the others rest on this one */
	LTTNG_NEED_CALLS,
	LTTNG_NEED_DELAY,
	LTTNG_NEED_SPANS,
	LTTNG_NR_NEEDS,
};

/* @needs has a bit for each. Getting is all or nothing. Both take lttng_lock. */
int lttng_sums_needs_get(unsigned long needs);
void lttng_sums_needs_put(unsigned long needs);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* What a user has asked of one set of sums. It is fixed at the start, and probes only read it. */
#ifndef TALLYTRACE_SUMS_PLAN_H
#define TALLYTRACE_SUMS_PLAN_H

#include <tallytrace/sums.h>

struct cgroup;

struct lttng_sums_plan {
	unsigned int by; /* enum tallytrace_abi_sums_by */
	unsigned int max_keys;
	unsigned int row_size;
	/* Offsets in struct lttng_row, or 0 for a histogram that rows lack. */
	unsigned int histograms[TALLYTRACE_ABI_HISTOGRAMS];

	unsigned int nr_counters;
	u8 slots[TALLYTRACE_ABI_SUMS_COUNTERS];
	/* The counters of context switches, which perf adds to only after the tracepoint. */
	unsigned long lagging;

	/* The scope. */
	unsigned long *followed; /* see event/follow.h; NULL for all processes */
	unsigned int nr_cgroups; /* 0 for all */
	struct cgroup *cgroups[TALLYTRACE_ABI_SUMS_CGROUPS];
};

#endif

/* SPDX-License-Identifier: MIT */
/* The columns that divide one counter by another, such as IPC. */
#ifndef TALLYTRACE_ANALYSIS_RATIOS_H
#define TALLYTRACE_ANALYSIS_RATIOS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "table/table.h"
#include "trace/metrics.h"

/* Each of ten ratios can be there once for each set of modifiers. */
#define RATIOS_MAX ((size_t)10 * NR_METRIC_MODIFIERS)

struct ratio {
	char key[32];
	size_t above, below;
	bool percent;
};

struct ratios {
	struct ratio each[RATIOS_MAX];
	size_t count;
};

/* Finds those whose two counters are among @metrics. */
void ratios_find(struct ratios *ratios, const struct metrics *metrics);
/*
 * Puts them into the last row. That has no figure for the metrics in @missing, and has run on a CPU
 * that lacks those in @lacked.
 */
void ratios_put(struct table *table, const struct ratios *ratios, const uint64_t *counts,
		uint64_t missing, uint64_t lacked);

#endif

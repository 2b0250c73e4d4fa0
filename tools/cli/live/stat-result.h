/* SPDX-License-Identifier: MIT */
/* What tallytrace stat has counted in an interval or in its runs, and the document that shows it. */
#ifndef TALLYTRACE_LIVE_STAT_RESULT_H
#define TALLYTRACE_LIVE_STAT_RESULT_H

#include <stdbool.h>
#include <stdint.h>

#include <glib.h>
#include <tallytrace.h>

#include "live/listing.h"
#include "live/stat-plan.h"
#include "table/table.h"

struct stat_result {
	const struct stat_plan *plan;
	struct listing *all; /* with no grouping */
	GPtrArray *listings; /* one for each grouping that is asked for */
	uint64_t runs;
	/* For the standard deviations, these have the sums of the squares of each run's totals. */
	long double squares[FIGURE_METRICS], elapsed_squares;
};

void stat_result_init(struct stat_result *result, const struct stat_plan *plan);
void stat_result_clear(struct stat_result *result);
/* Adds what @sums hold. With --repeat, that is a whole run. Returns false after an error message. */
bool stat_result_add(struct stat_result *result, const struct tallytrace_sums *sums);
/* @instant is how long after the start the interval ended, or 0 if the result is of no interval. */
void stat_result_show(const struct stat_result *result, uint64_t instant,
		      struct document *document);

#endif

/* SPDX-License-Identifier: MIT */
/* Judges each row that a threshold is on. */
#ifndef TALLYTRACE_DIFF_VERDICTS_H
#define TALLYTRACE_DIFF_VERDICTS_H

#include <stdbool.h>
#include <stddef.h>

#include <glib.h>

#include "diff/comparison.h"
#include "table/table.h"

#define STATUS_OVER 1

struct judging {
	const struct comparison *comparison;
	const GPtrArray *thresholds; /* all bound */
	bool beyond_noise;
	size_t limit; /* of the rows that one threshold has within it; 0 for all */
};

/* Fills @table, prints what is not within its limit, and returns the exit status. */
int judge_thresholds(const struct judging *judging, struct table *table);

#endif

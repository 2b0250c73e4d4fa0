/* SPDX-License-Identifier: MIT */
/* A threshold is one argument of diff --fail-over: [TABLE/NAME/]COUNTER=LIMIT. */
#ifndef TALLYTRACE_DIFF_THRESHOLDS_H
#define TALLYTRACE_DIFF_THRESHOLDS_H

#include "diff/comparison.h"
#include "table/table.h"

#define STATUS_OVER 1

struct threshold;

/* Returns NULL after an error message. @text must outlive the threshold. */
struct threshold *threshold_parse(const char *text);
void threshold_destroy(void *threshold);

/* Adds a row to @table, and returns the exit status. It prints why unless that is 0. */
int threshold_check(const struct threshold *threshold, const struct comparison *comparison,
		    struct table *table);

/* Returns the metric with this spelling if every run has it, or else -1 after an error message. */
int shared_metric(const struct comparison *comparison, const char *spelling);

#endif

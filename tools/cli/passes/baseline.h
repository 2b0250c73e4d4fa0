/* SPDX-License-Identifier: MIT */
/* The facts that diff needs besides a report's tables, so that the report can stand for its trace. */
#ifndef TALLYTRACE_PASSES_BASELINE_H
#define TALLYTRACE_PASSES_BASELINE_H

#include <stdint.h>

#include "analysis/analysis.h"
#include "table/table.h"

/* These are the values of the fact "scope". */
#define SCOPE_SYSTEM  "system"
#define SCOPE_PROCESS "process"

/* Adds them to the one row of @about. */
void put_baseline_facts(struct table *about, const struct analysis *analysis);
/* Puts the names of @metrics into the last row, with commas between them, unless there is none. */
void put_metric_names(struct table *table, const struct analysis *analysis, uint64_t metrics,
		      const char *key);

#endif

/* SPDX-License-Identifier: MIT */
/* The tables of a report. */
#ifndef TALLYTRACE_PASSES_COSTS_H
#define TALLYTRACE_PASSES_COSTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <glib.h>

#include "analysis/analysis.h"
#include "table/cell.h"
#include "table/table.h"

extern const char *const report_table_names[];

struct report_shape {
	uint32_t tables; /* a bit for each of report_table_names */
	size_t limit;
	bool for_people; /* adds rows of totals, which a program would count twice */
};

/* @analysis and @shape must last until the document is written. */
void build_report(struct document *document, const struct analysis *analysis,
		  const struct report_shape *shape);

/* The threads that have a row, the dearest first. */
void rank_threads(GPtrArray *threads, const struct analysis *analysis, size_t metric);

static inline unsigned int metric_style(size_t metric)
{
	return metric == METRIC_TIME ? STYLE_TIME : STYLE_COUNT;
}

/* Puts a cell for each metric but those in @missing into the last row. */
void put_counts(struct table *table, const struct analysis *analysis, const uint64_t *counts,
		uint64_t missing);

#endif

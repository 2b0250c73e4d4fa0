/* SPDX-License-Identifier: MIT */
/* The columns that most tables share: each metric's count, ratios such as IPC, and shares. */
#ifndef TALLYTRACE_PASSES_COSTS_H
#define TALLYTRACE_PASSES_COSTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <glib.h>

#include "analysis/pass.h"
#include "analysis/ratios.h"

/* A table with those columns, while it is being filled. */
struct cost_table {
	struct table *table;
	const struct analysis *analysis;
	size_t limit;
	bool for_people;
	size_t metric; /* the one that ranks the rows */
	const char *sort; /* its name */
	struct ratios ratios;
};

void cost_table_init(struct cost_table *costs, struct table *table,
		     const struct table_request *request, size_t metric);
/* Takes @title. The rows from here to table_end_limit() are cut to the number that was asked for. */
void start_ranking(const struct cost_table *costs, char *title);
void start_row(struct table *table, const char *name, const char *kind);

/* Puts a cell into the last row for each metric that is not in @missing. */
void put_counts(struct table *table, const struct analysis *analysis, const uint64_t *counts,
		uint64_t missing);
/* Also puts the ratios and shares. The row has run on a CPU that lacks the counters in @lacked. */
void put_costs(const struct cost_table *costs, const uint64_t *counts, uint64_t missing,
	       uint64_t lacked);
/* Does the same for one enum part of the whole trace. */
void put_part(const struct cost_table *costs, size_t part);

/* Adds the row [total], if the table is for people and has other rows. */
void add_total(const struct cost_table *costs, const uint64_t *counts, uint64_t missing);
/* Ends a ranking with what belongs to no thread, so that the table adds up to the CPUs' totals. */
void add_rest(const struct cost_table *costs);

/* Returns the metrics in @lacked whose count is 0, which then means "not counted" and not "none". */
uint64_t never_counted(const struct analysis *analysis, const uint64_t *counts, uint64_t lacked);
/* Orders the greater count of @metric first, and then the longer time. */
int compare_counts(const uint64_t *a, const uint64_t *b, size_t metric);
/* Adds the threads that have a row to @threads, the costliest first. */
void rank_threads(GPtrArray *threads, const struct analysis *analysis, size_t metric);

/* Returns the spans, calls and then functions that have a whole instance, each by elapsed time. */
GPtrArray *groups_by_elapsed(const struct analysis *analysis);

static inline unsigned int metric_style(size_t metric)
{
	return metric == METRIC_TIME ? STYLE_TIME : STYLE_COUNT;
}

static inline struct cell id_cell(int32_t id)
{
	return id == NO_TID ? NO_CELL : number_cell(id);
}

#endif

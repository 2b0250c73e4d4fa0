/* SPDX-License-Identifier: MIT */
/* Puts a listing into a table: as totals with the report's columns, or as rates for top. */
#ifndef TALLYTRACE_LIVE_COLUMNS_H
#define TALLYTRACE_LIVE_COLUMNS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <glib.h>

#include "live/listing.h"
#include "table/table.h"
#include "trace/metrics.h"

#define DELAY_LEGEND   "delay for a CPU: behind its own cgroup, behind other ones, or throttled"
#define ELAPSED_LEGEND "p50, p99 and max are of the elapsed time, rounded up"

struct columns {
	const struct listing *listing;
	const struct metrics *metrics;
	const struct figures *whole; /* what shares are of; rates have none */
	bool rates;
	bool for_people;
	bool has_instant; /* there is a column for the next */
	uint64_t instant; /* when the interval ended; 0 for the total of all intervals */
	uint64_t runs; /* the figures are means over so many; 0 is 1 */
};

/*
 * Returns the key of the column that @word names, to be freed; or NULL. With NULL it returns that of
 * the column which sorts by default.
 */
char *columns_find(const struct columns *columns, const char *word);
/* Returns false after an error message unless a table of one of the groupings @by has that column. */
bool columns_require(const struct metrics *metrics, bool rates, unsigned int by, const char *word);
/* Returns the rows to show, with the greatest value in the column @sort first, and the rests last. */
GPtrArray *columns_rank(const struct columns *columns, const char *sort);
/* Adds @rows to @table. Named rows after the first @limit are added up, unless that is 0. */
void columns_fill(const struct columns *columns, struct table *table, const GPtrArray *rows,
		  const char *sort, size_t limit);
/* Adds a row with the listing's total. */
void columns_put_total(const struct columns *columns, struct table *table, const char *name,
		       const char *sort);
/* Returns a count as a mean over the runs. */
uint64_t columns_mean(const struct columns *columns, uint64_t count);

#endif

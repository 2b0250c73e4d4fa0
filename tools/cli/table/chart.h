/* SPDX-License-Identifier: MIT */
/* The figures behind the HTML page's pictures of one metric. Other formats ignore them. */
#ifndef TALLYTRACE_TABLE_CHART_H
#define TALLYTRACE_TABLE_CHART_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <glib.h>

#define BAR_PARTS 6

struct chart_part {
	const char *name; /* also the class that gives it a colour */
	const char *legend;
};

/* One thread. */
struct chart_bar {
	char *name; /* printable() */
	bool has_id;
	int32_t id;
	double value; /* the figure beside the bar */
	double parts[BAR_PARTS];
};

/* One CPU over time. */
struct chart_series {
	size_t cpu;
	double rates[]; /* the count per nanosecond in each bin */
};

struct chart {
	const char *metric;
	unsigned int style; /* of its counts */
	bool selected; /* the page opens with this chart */

	struct chart_part parts[BAR_PARTS];
	GPtrArray *bars; /* of the top threads, the costliest first */
	size_t threads; /* how many there are in all */

	GPtrArray *series;
	uint64_t duration, bin_time; /* nanoseconds */
	size_t bins;
};

/* @metric must last as long as the chart. */
struct chart *chart_create(const char *metric, unsigned int style);
void chart_destroy(void *chart);

#endif

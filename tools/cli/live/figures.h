/* SPDX-License-Identifier: MIT */
/* The numbers of a row of sums, copied out of the library so that they can be added up. */
#ifndef TALLYTRACE_LIVE_FIGURES_H
#define TALLYTRACE_LIVE_FIGURES_H

#include <stddef.h>
#include <stdint.h>

#include <tallytrace.h>
#include <tallytrace/sums.h>

#include "trace/metrics.h"

#define NR_BUCKETS     TALLYTRACE_ABI_BUCKETS
#define NR_CAUSES      3
#define FIGURE_METRICS (METRIC_COUNTERS + TALLYTRACE_SUMS_COUNTERS_MAX)

/* Bucket N counts the times up to tallytrace_bucket_limit(N) that fit no earlier one. */
struct times {
	uint64_t count, sum;
	uint64_t buckets[NR_BUCKETS];
};

struct figures {
	uint64_t counts[FIGURE_METRICS]; /* by metric; METRIC_EVENTS stays 0 */
	uint8_t gaps[FIGURE_METRICS]; /* a bit for each reason, as tallytrace_gap_name() has them */
	uint64_t idle; /* the part of the time in which no thread or interrupt ran */
	uint64_t switches;
	uint64_t instances, errors; /* calls, interrupts or spans that ended; calls that failed */
	struct times elapsed; /* of those calls or spans */
	struct times delays[NR_CAUSES];
};

/* These name the causes of run-queue delay, in the order of @delays. */
extern const char *const delay_causes[NR_CAUSES];

/* Adds a row that was grouped by @by, and that has @nr_metrics metrics. */
void figures_add_row(struct figures *figures, const struct tallytrace_row *row, unsigned int by,
		     size_t nr_metrics);
void figures_add(struct figures *to, const struct figures *from);
/* Returns the set of metrics that had a gap. */
uint64_t figures_gapped(const struct figures *figures);

/* Returns a time that @percent of the times do not exceed, which may be up to twice too high. */
uint64_t times_percentile(const struct times *times, unsigned int percent);

#endif

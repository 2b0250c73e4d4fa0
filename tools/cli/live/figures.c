// SPDX-License-Identifier: MIT
#include <glib.h>

#include "live/figures.h"

const char *const delay_causes[NR_CAUSES] = { "own", "other", "throttled" };

static void add_times(struct times *times, const uint64_t *buckets, size_t count, uint64_t sum)
{
	for (size_t i = 0; i < count; i++) {
		times->buckets[MIN(i, NR_BUCKETS - 1)] += buckets[i];
		times->count += buckets[i];
	}
	times->sum += sum;
}

static void add_histogram(struct times *times, const struct tallytrace_row *row,
			  enum tallytrace_histogram histogram)
{
	const uint64_t *buckets;
	uint64_t sum;
	int count = tallytrace_row_histogram(row, histogram, &buckets, &sum);

	if (count > 0)
		add_times(times, buckets, (size_t)count, sum);
}

void figures_add_row(struct figures *figures, const struct tallytrace_row *row, unsigned int by,
		     size_t nr_metrics)
{
	uint64_t time = tallytrace_row_value(row, TALLYTRACE_VALUE_TIME);

	figures->counts[METRIC_TIME] += time;
	figures->idle += tallytrace_row_kind(row) == TALLYTRACE_ROW_IDLE ? time : 0;
	for (size_t i = METRIC_COUNTERS; i < nr_metrics; i++) {
		uint64_t value = 0;

		figures->gaps[i] |= tallytrace_row_counter(row, i - METRIC_COUNTERS, &value);
		figures->counts[i] += value;
	}
	figures->switches += tallytrace_row_value(row, TALLYTRACE_VALUE_SWITCHES);
	figures->instances += tallytrace_row_value(row, by == TALLYTRACE_BY_SYSCALL ?
								TALLYTRACE_VALUE_CALLS :
								TALLYTRACE_VALUE_INSTANCES);
	figures->errors += tallytrace_row_value(row, TALLYTRACE_VALUE_ERRORS);
	add_histogram(&figures->elapsed, row,
		      by == TALLYTRACE_BY_SPAN ? TALLYTRACE_SPAN_ELAPSED : TALLYTRACE_CALL_ELAPSED);
	for (size_t i = 0; i < NR_CAUSES; i++)
		add_histogram(&figures->delays[i], row, TALLYTRACE_DELAY_OWN + i);
}

void figures_add(struct figures *to, const struct figures *from)
{
	counts_add(to->counts, from->counts, FIGURE_METRICS);
	for (size_t i = 0; i < FIGURE_METRICS; i++)
		to->gaps[i] |= from->gaps[i];
	to->idle += from->idle;
	to->switches += from->switches;
	to->instances += from->instances;
	to->errors += from->errors;
	add_times(&to->elapsed, from->elapsed.buckets, NR_BUCKETS, from->elapsed.sum);
	for (size_t i = 0; i < NR_CAUSES; i++)
		add_times(&to->delays[i], from->delays[i].buckets, NR_BUCKETS, from->delays[i].sum);
}

uint64_t figures_gapped(const struct figures *figures)
{
	uint64_t metrics = 0;

	for (size_t i = 0; i < FIGURE_METRICS; i++)
		metrics |= figures->gaps[i] ? METRIC_BIT(i) : 0;
	return metrics;
}

uint64_t times_percentile(const struct times *times, unsigned int percent)
{
	uint64_t rank = (times->count * percent + 99) / 100, seen = times->buckets[0];
	unsigned int bucket = 0;

	while (seen < rank)
		seen += times->buckets[++bucket];
	/* No time exceeds the sum. That bounds the last bucket, and makes a single time exact. */
	return MIN(tallytrace_bucket_limit(bucket), times->sum);
}

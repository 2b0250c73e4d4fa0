/* SPDX-License-Identifier: MIT */
/*
 * A metric is something that is charged: time, the number of events, or one of the trace's
 * counters. An array of counts has one element for each metric, in that order.
 */
#ifndef TALLYTRACE_TRACE_METRICS_H
#define TALLYTRACE_TRACE_METRICS_H

#include <stddef.h>
#include <stdint.h>

enum {
	METRIC_TIME,
	METRIC_EVENTS,
	METRIC_COUNTERS
};

/* A set of metrics is a uint64_t. */
#define METRICS_MAX	   64
#define ALL_METRICS	   UINT64_MAX
#define METRIC_BIT(metric) (UINT64_C(1) << (metric))

struct metrics {
	size_t count;
	char *names[METRICS_MAX];
};

/*
 * A counter's name ends with one of these: nothing, or perf's modifiers in the order that fields
 * have them.
 */
#define NR_METRIC_MODIFIERS 12
extern const char *const metric_modifiers[NR_METRIC_MODIFIERS];

void metrics_init(struct metrics *metrics);
void metrics_clear(struct metrics *metrics);

/*
 * Returns one name, such as "page-faults:u", for perf's and LTTng's spellings and for the field's
 * name. The caller frees it.
 */
char *metric_name(const char *spelling);
/* Returns -1 if there is none of that spelling. */
int metric_find(const struct metrics *metrics, const char *spelling);
/* Does the same, but prints an error message before it returns -1. */
int metric_require(const struct metrics *metrics, const char *spelling, const char *trace);
/* Returns the metric to rank by: instructions, or else cycles, or else time. */
size_t metric_default(const struct metrics *metrics);

static inline uint64_t metrics_below(size_t count)
{
	return count ? ALL_METRICS >> (METRICS_MAX - count) : 0;
}

static inline void counts_add(uint64_t *to, const uint64_t *from, size_t count)
{
	for (size_t i = 0; i < count; i++)
		to[i] += from[i];
}

#endif

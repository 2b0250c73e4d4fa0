/* SPDX-License-Identifier: MIT */
/* What is charged: time, events, and then the trace's counters. An array of counts has one each. */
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

/* What can follow a counter's name: nothing, or perf's modifiers in the order that fields have. */
#define NR_METRIC_MODIFIERS 12
extern const char *const metric_modifiers[NR_METRIC_MODIFIERS];

void metrics_init(struct metrics *metrics);
void metrics_clear(struct metrics *metrics);

/* One name, such as "page-faults:u", for perf's and LTTng's spellings and for the field's name. */
char *metric_name(const char *spelling);
/* -1 if there is none of that spelling. */
int metric_find(const struct metrics *metrics, const char *spelling);
/* The same, but it complains. */
int metric_require(const struct metrics *metrics, const char *spelling, const char *trace);
/* Instructions, or else cycles, or else time. */
size_t metric_default(const struct metrics *metrics);

static inline uint64_t metrics_below(size_t count)
{
	return ALL_METRICS >> (METRICS_MAX - count);
}

static inline void counts_add(uint64_t *to, const uint64_t *from, size_t count)
{
	for (size_t i = 0; i < count; i++)
		to[i] += from[i];
}

#endif

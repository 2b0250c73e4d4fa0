/* SPDX-License-Identifier: MIT */
/* Reads the side files that sidecar.h writes. A trace need not have any. */
#ifndef TALLYTRACE_SIDECAR_READER_H
#define TALLYTRACE_SIDECAR_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <glib.h>

#include "trace/metrics.h"

struct side {
	char *folder; /* NULL if there is none that we can use */
	struct json_object *info;
	int32_t followed; /* the process that was recorded, or 0 for the whole system */
	bool pid_namespace; /* @followed is not the number that the events have */
	bool all_calls; /* set only with that */
	uint64_t mappings_pid_ns; /* whose pids the mappings have; 0 for the kernel's own */
	bool cpus_left_out; /* by --cpu */
	bool unfinished;
	uint64_t calibrated; /* the metrics that have an entry below */
	double per_event[METRICS_MAX];
};

/* Files that cannot be used give a note, not an error. */
void side_read(struct side *side, const char *trace, const struct metrics *metrics,
	       GPtrArray *notes);
void side_clear(struct side *side);

/* Whether the recording began by following @pid. */
bool side_follows(const struct side *side, int32_t pid);

/* NULL if it is missing. */
FILE *side_open(const struct side *side, const char *name);
/* The counter that a sampler counts, or else the event's own name. */
const char *side_sampler(const struct side *side, const char *event);

/* How much of @counts[@metric] the tracer itself is estimated to have caused. */
uint64_t side_tracer_cost(const struct side *side, const uint64_t *counts, size_t metric);

#endif

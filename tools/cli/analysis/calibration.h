/* SPDX-License-Identifier: MIT */
/* Estimates the tracer's own share of a count, from what the recorder measured for one event. */
#ifndef TALLYTRACE_ANALYSIS_CALIBRATION_H
#define TALLYTRACE_ANALYSIS_CALIBRATION_H

#include <stddef.h>
#include <stdint.h>

#include "sidecar/reader.h"
#include "trace/metrics.h"

/* Each side is the cost that comes before that event of a return probe. */
enum {
	PROBE_ENTRY,
	PROBE_RETURN,
	PROBE_SIDES
};

struct probe_cost {
	uint64_t metrics; /* those that were measured */
	uint64_t sides[METRICS_MAX][PROBE_SIDES];
};

struct calibration {
	uint64_t metrics; /* those that were measured */
	double per_event[METRICS_MAX];
	struct probe_cost probes[2]; /* in the kernel, and in programs */
};

void calibration_read(struct calibration *calibration, const struct side_files *side,
		      const struct metrics *metrics);
/* Returns how much of @counts[@metric] the tracer itself is estimated to have caused. */
uint64_t calibration_cost(const struct calibration *calibration, const uint64_t *counts,
			  size_t metric);
/* Does the same where some of the events are @hits of return probes, which cost as @probe says. */
uint64_t calibration_probed_cost(const struct calibration *calibration,
				 const struct probe_cost *probe, const uint64_t *counts,
				 const uint64_t hits[PROBE_SIDES], size_t metric);

#endif

/* SPDX-License-Identifier: MIT */
/* Estimates the tracer's own share of a count, from what the recorder measured for one event. */
#ifndef TALLYTRACE_ANALYSIS_CALIBRATION_H
#define TALLYTRACE_ANALYSIS_CALIBRATION_H

#include <stddef.h>
#include <stdint.h>

#include "sidecar/reader.h"
#include "trace/metrics.h"

struct calibration {
	uint64_t metrics; /* those that were measured */
	double per_event[METRICS_MAX];
};

void calibration_read(struct calibration *calibration, const struct side_files *side,
		      const struct metrics *metrics);
/* Returns how much of @counts[@metric] the tracer itself is estimated to have caused. */
uint64_t calibration_cost(const struct calibration *calibration, const uint64_t *counts,
			  size_t metric);

#endif

/* SPDX-License-Identifier: MIT */
/* What each CPU counted over time, in a fixed number of bins that widen as the trace goes on. */
#ifndef TALLYTRACE_PASSES_CHARTS_H
#define TALLYTRACE_PASSES_CHARTS_H

#include <stddef.h>
#include <stdint.h>

#include <glib.h>

#include "analysis/analysis.h"

#define RATE_BINS 320

struct rates {
	const struct analysis *analysis;
	uint64_t bin_time;
	GPtrArray *cpus; /* by number: RATE_BINS doubles for each metric; or NULL */
};

/* For analysis_options.on_step. The time that is charged is the time outside the idle task. */
void rates_add(void *rates, const struct step *step);
/* A CPU's bins of one metric, or NULL. */
const double *rates_of(const struct rates *rates, size_t cpu, size_t metric);
void rates_clear(struct rates *rates);

#endif

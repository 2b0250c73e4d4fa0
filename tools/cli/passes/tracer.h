/* SPDX-License-Identifier: MIT */
/* The tracer's share of a probed function, which has the cost of its probes in it. */
#ifndef TALLYTRACE_PASSES_TRACER_H
#define TALLYTRACE_PASSES_TRACER_H

#include "passes/costs.h"

/* Replaces the estimates that put_costs() has put into the last row, but for those in @missing. */
void put_probe_costs(const struct cost_table *costs, const struct group *function,
		     const uint64_t *counts, const uint64_t hits[PROBE_SIDES], uint64_t missing);

#endif

/* SPDX-License-Identifier: MIT */
/*
 * Works out what to charge to each sample: all that its thread has counted since that sampler last
 * hit it. Like a thread's own counts, this leaves out interrupts. A sample in a softirq gets what
 * softirqs have counted in their place.
 */
#ifndef TALLYTRACE_PASSES_SAMPLE_COUNTS_H
#define TALLYTRACE_PASSES_SAMPLE_COUNTS_H

#include <stdint.h>

#include "analysis/analysis.h"

struct sample_counts;

struct sample_counts *sample_counts_create(const struct analysis *analysis);
void sample_counts_destroy(struct sample_counts *counts);

/* Returns the metrics that samples can be charged with. */
uint64_t sample_counts_metrics(const struct analysis *analysis);
void sample_counts_add_step(struct sample_counts *counts, const struct step *step);
/* Sets @taken, by metric, for the present event. Call it for every sample, even one that is left out. */
void sample_counts_take(struct sample_counts *counts, const struct event *sample, uint64_t *taken);

#endif

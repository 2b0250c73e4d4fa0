/* SPDX-License-Identifier: MIT */
/* Turns the totals in a CPU's records into counts, and knows which of them a gap has spoiled. */
#ifndef TALLYTRACE_ANALYSIS_READINGS_H
#define TALLYTRACE_ANALYSIS_READINGS_H

#include "analysis/analysis.h"

void readings_packet(const struct analysis *analysis, struct cpu *cpu, const struct event *event);
/* Sets the step's counts, and the metrics that it misses or its CPU lacks. */
void readings_measure(struct analysis *analysis, struct step *step);
/* Call it once all that the step misses is known: a counter read at switches misses it later. */
void readings_defer(const struct analysis *analysis, struct step *step);

#endif

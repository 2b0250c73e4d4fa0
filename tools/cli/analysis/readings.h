/* SPDX-License-Identifier: MIT */
/*
 * Turns the running totals in a CPU's records into counts for each step. A gap is a time in which a
 * counter did not count, and this file finds the steps that one has made invalid.
 */
#ifndef TALLYTRACE_ANALYSIS_READINGS_H
#define TALLYTRACE_ANALYSIS_READINGS_H

#include "analysis/analysis.h"

void readings_packet(const struct analysis *analysis, struct cpu *cpu, const struct event *event);
/* Sets the step's counts, and the metrics that it misses or its CPU lacks. */
void readings_measure(struct analysis *analysis, struct step *step);
/*
 * A counter that is read at switches brings a whole time slice's count at the switch. This carries
 * what the step misses forward to there, so call it once step->missing is complete.
 */
void readings_defer(const struct analysis *analysis, struct step *step);

#endif

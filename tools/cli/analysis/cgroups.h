/* SPDX-License-Identifier: MIT */
/* Tracks which cgroup each thread is in, and adds up what threads counted while they were there. */
#ifndef TALLYTRACE_ANALYSIS_CGROUPS_H
#define TALLYTRACE_ANALYSIS_CGROUPS_H

#include "analysis/analysis.h"

/* Sets the cgroup of @step and of its thread from the event, before the step is charged. */
void cgroups_observe(struct analysis *analysis, struct step *step);
/* Takes a path from an EVENT_CGROUP, whatever its channel. */
void cgroups_learn(struct analysis *analysis, const struct event *event);
/* Adds up the threads' last cgroups, after threads_finish(). */
void cgroups_finish(struct analysis *analysis);

/* The trace's manifest has been read. */
void cgroups_init(struct analysis *analysis);
void cgroups_clear(struct analysis *analysis);

#endif

/* SPDX-License-Identifier: MIT */
/* Pairs the entries of probed functions with their returns, and adds up what each call cost. */
#ifndef TALLYTRACE_ANALYSIS_FUNCTIONS_H
#define TALLYTRACE_ANALYSIS_FUNCTIONS_H

#include "analysis/analysis.h"

/* Makes a group for each function that the side files name, so that one with no call has a row. */
void functions_init(struct analysis *analysis);
void function_enter(struct analysis *analysis, struct thread *thread, const struct event *event);
void function_exit(struct analysis *analysis, struct thread *thread, const struct event *event);
/* Closes all of these calls as partial, because their returns will not be seen. */
void functions_cut(struct analysis *analysis, struct open_functions *open);
/*
 * Adds a call that has ended to its group, but for what the calls of the same function inside it
 * have added. Only one that has @returned has a known cost.
 */
void function_add_up(const struct analysis *analysis, struct instance *call, bool returned);
/*
 * Estimates the tracer's part of the @counts of a function, or of one call of it, with those @hits.
 * Returns false if the probe's cost is not known, since an event's would be far too low for it.
 */
bool function_tracer_cost(const struct analysis *analysis, const struct group *group,
			  const uint64_t *counts, const uint64_t hits[PROBE_SIDES], size_t metric,
			  uint64_t *cost);
void note_functions(struct analysis *analysis);

#endif

/* SPDX-License-Identifier: MIT */
/* Pairs the entries of probed functions with their returns, and adds up what each call cost. */
#ifndef TALLYTRACE_ANALYSIS_FUNCTIONS_H
#define TALLYTRACE_ANALYSIS_FUNCTIONS_H

#include "analysis/analysis.h"

void function_enter(struct analysis *analysis, struct thread *thread, const struct event *event);
void function_exit(struct analysis *analysis, struct thread *thread, const struct event *event);
/* Closes all of these calls as partial, because their returns will not be seen. */
void functions_cut(struct analysis *analysis, struct open_functions *open);
/*
 * Adds a call that has ended to its group, but for what the calls of the same function inside it
 * have added. Only one that has @returned has a known cost.
 */
void function_add_up(const struct analysis *analysis, struct instance *call, bool returned);
void note_functions(struct analysis *analysis);

#endif

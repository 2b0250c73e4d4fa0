/* SPDX-License-Identifier: MIT */
/* Follows the hard interrupts and softirqs that hit each thread. */
#ifndef TALLYTRACE_ANALYSIS_INTERRUPTS_H
#define TALLYTRACE_ANALYSIS_INTERRUPTS_H

#include <stdbool.h>

#include "analysis/analysis.h"

void interrupt_enter(struct analysis *analysis, struct thread *thread, const struct event *event);

/* Tells whether the innermost open interrupt is the one that this exit ends. */
bool interrupt_matches(const struct thread *thread, const struct event *event);

void interrupt_exit(struct analysis *analysis, struct thread *thread, const struct event *event);

/* Closes the open hard interrupts as partial, and the softirqs too if @all. */
void interrupts_cut(struct analysis *analysis, struct thread *thread, bool all);

#endif

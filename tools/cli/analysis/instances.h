/* SPDX-License-Identifier: MIT */
/* Opens and closes a thread's calls, interrupts and spans, and adds them up by group. */
#ifndef TALLYTRACE_ANALYSIS_INSTANCES_H
#define TALLYTRACE_ANALYSIS_INSTANCES_H

#include <stdbool.h>

#include "analysis/analysis.h"

void call_enter(struct analysis *analysis, struct thread *thread, const struct event *event);
void call_exit(struct analysis *analysis, struct thread *thread, const struct event *event);
/* The thread has written a mark or an end of a span, so its present call is the tracer's. */
void call_mark(struct analysis *analysis, struct thread *thread);
bool never_returns(const struct instance *call);
/* The thread has left the CPU for the last time, in a call that does not return. */
void call_die(struct analysis *analysis, struct thread *thread);

void interrupt_enter(struct analysis *analysis, struct thread *thread, const struct event *event);
/* Whether the innermost open interrupt is the one that this exit ends. */
bool interrupt_matches(const struct thread *thread, const struct event *event);
void interrupt_exit(struct analysis *analysis, struct thread *thread, const struct event *event);
/* Gives up on the open hard interrupts, and on softirqs too if @all. */
void interrupts_cut(struct analysis *analysis, struct thread *thread, bool all);

void span_begin(struct analysis *analysis, struct thread *thread, const struct event *event);
void span_end(struct analysis *analysis, struct thread *thread, const struct event *event);

/* Events of the thread may be missing from here on: closes all that is open, as partial. */
void instances_cut(struct analysis *analysis, struct thread *thread);
/* Frees those that are still open, after a reading that was given up. */
void instances_clear(struct thread *thread);
void groups_init(struct analysis *analysis);
void groups_clear(struct analysis *analysis);

#endif

/* SPDX-License-Identifier: MIT */
/*
 * Follows each thread into and out of system calls, and splits its counts between them and user
 * code.
 */
#ifndef TALLYTRACE_ANALYSIS_CALLS_H
#define TALLYTRACE_ANALYSIS_CALLS_H

#include <stdbool.h>

#include "analysis/analysis.h"

void call_enter(struct analysis *analysis, struct thread *thread, const struct event *event);

void call_exit(struct analysis *analysis, struct thread *thread, const struct event *event);

/*
 * The thread has written a mark or an end of a span, so the write() that it is in is charged to the
 * tracer and not to the program.
 */
void call_mark(struct analysis *analysis, struct thread *thread);

bool never_returns(const struct instance *call);

/* The thread has left the CPU for the last time, which ends a call such as exit_group(). */
void call_die(struct analysis *analysis, struct thread *thread);

/* Closes the open call as partial, because events of the thread may be missing from here on. */
void call_cut(struct analysis *analysis, struct thread *thread);

#endif

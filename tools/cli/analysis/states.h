/* SPDX-License-Identifier: MIT */
/*
 * Follows each thread's state (running, runnable or blocked), adds up its waits, and tells the
 * passes of each change. A time in which its events may be missing is THREAD_UNKNOWN.
 */
#ifndef TALLYTRACE_ANALYSIS_STATES_H
#define TALLYTRACE_ANALYSIS_STATES_H

#include <stdbool.h>
#include <stdint.h>

#include "analysis/analysis.h"

/* A sched_switch has put @thread on its CPU. */
void state_switch_in(struct analysis *analysis, struct thread *thread);
/* @thread has been on its CPU from @time on, and nothing shows how it came there. */
void state_appear(struct analysis *analysis, struct thread *thread, uint64_t time);
/* @thread is about to leave its CPU, for THREAD_UNKNOWN if no sched_switch shows that. */
void state_switch_out(struct analysis *analysis, struct thread *thread, enum thread_state state);

/* These three take the event from the analysis's present step. */
void state_wake(struct analysis *analysis, struct thread *thread);
void state_migrate(struct analysis *analysis, struct thread *thread);
void state_fork(struct analysis *analysis, struct thread *child);

/* Returns the thread's state, or THREAD_UNKNOWN if it may have left that unseen. */
enum thread_state thread_known_state(const struct analysis *analysis, const struct thread *thread);
/* Adds a time that a thread spent in @state, unless that is THREAD_RUNNING. */
void add_wait(uint64_t waits[WAITS], enum thread_state state, enum wake_cause cause, uint64_t time);
/* Gives all of the thread's waits up to @time, with the one that it is still in. */
void thread_waits_until(const struct analysis *analysis, const struct thread *thread, uint64_t time,
			uint64_t waits[WAITS]);

#endif

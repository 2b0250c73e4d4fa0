/* SPDX-License-Identifier: MIT */
/*
 * Tracks which thread is which and where it runs, through fork, exec and the reuse of tids. Their
 * states are in states.h.
 */
#ifndef TALLYTRACE_ANALYSIS_THREADS_H
#define TALLYTRACE_ANALYSIS_THREADS_H

#include <stdbool.h>
#include <stdint.h>

#include "analysis/analysis.h"

/*
 * Sets the CPU's current thread to the one that the event shows to be running, or to a placeholder
 * until some event does. Returns false if that thread is not known to have run since the CPU's last
 * event.
 */
bool threads_observe(struct analysis *analysis, struct cpu *cpu, const struct event *event);
void threads_switch(struct analysis *analysis, struct cpu *cpu, const struct event *event);
void threads_wake(struct analysis *analysis, const struct event *event);
void threads_migrate(struct analysis *analysis, const struct event *event);
/* Forgets which thread runs on a CPU, because its events are missing from now on. */
void threads_lose(struct analysis *analysis, struct cpu *cpu);
/* Takes names and processes from a fork or a state dump, whatever its channel. */
void threads_learn(struct analysis *analysis, const struct event *event);

/* Closes all that is open in a thread as partial, because its next events may be missing. */
void thread_cut(struct analysis *analysis, struct thread *thread);
/* Does nothing if the thread already has a process. */
void thread_set_process(struct analysis *analysis, struct thread *thread, int32_t pid);
/* The new process replaces any earlier owner of @pid. */
struct process *process_create(struct analysis *analysis, int32_t pid);

void threads_init(struct analysis *analysis);
void threads_clear(struct analysis *analysis);

#endif

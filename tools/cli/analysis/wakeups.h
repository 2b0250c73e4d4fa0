/* SPDX-License-Identifier: MIT */
/*
 * Finds what caused a wake-up. That is the context in which the kernel traced it: the innermost
 * interrupt, and the running thread only if there is none.
 */
#ifndef TALLYTRACE_ANALYSIS_WAKEUPS_H
#define TALLYTRACE_ANALYSIS_WAKEUPS_H

#include <stdbool.h>

#include "analysis/pass.h"

/* Returns the cause of any wake-up in an interrupt of this name, or else CAUSE_INTERRUPT. */
enum wake_cause interrupt_purpose(enum group_kind kind, const char *name);
/* Tells sched_waking from sched_wakeup, which comes later and perhaps on the sleeper's CPU. */
bool event_is_waking(const struct event *event);
/* Takes what an event shows about the context of later wake-ups on its CPU. */
void wakeups_observe(struct analysis *analysis, struct cpu *cpu, const struct event *event);
/* Sets the cause, the waker and the interrupt of @change from the analysis's present step. */
void wakeup_find_cause(struct analysis *analysis, struct state_change *change);
/*
 * Returns a note, to be freed, that names the events without which some cause could not be told; or
 * NULL if none is missing.
 */
char *wakeups_lack(const struct analysis *analysis);

#endif

/* SPDX-License-Identifier: MIT */
/*
 * Narrows an analysis to some times, CPUs, threads and cgroups. Every event is still read, so that
 * wakers and the threads that were in the way are known. But only the chosen steps keep their
 * counts, and so all tables still add up.
 */
#ifndef TALLYTRACE_ANALYSIS_NARROWING_H
#define TALLYTRACE_ANALYSIS_NARROWING_H

#include <stdbool.h>
#include <stdint.h>

#include <glib.h>

#include "analysis/analysis.h"

#define TIME_RANGES_MAX 256
/* A share of the trace is in units of one part in this many. */
#define WHOLE_TRACE UINT64_C(1000000000000)

struct time_range {
	enum {
		TIME_AS_GIVEN, /* on whichever clock the numbers fit */
		TIME_FROM_START,
		TIME_IN_SHARES
	} base;
	uint64_t from, to; /* 0 and UINT64_MAX for an open end */
};

/* What the user asked for. All of these must hold, and any one item of each list. NULL is "all". */
struct narrowing {
	GArray *times; /* of struct time_range */
	GArray *pids, *tids; /* of int32_t */
	GPtrArray *comms, *cgroups; /* of strings; a cgroup's path begins with a slash */
	struct cpus *cpus;
	GString *text; /* the options, for people and to compare with a saved report's */
};

/*
 * Works out what @narrowing means in one trace, which may take a reading of its own. Returns NULL
 * after an error message. The result is counted: see selection_ref().
 */
struct selection *selection_create(const struct narrowing *narrowing, const char *folder);
/* Both accept NULL, which selects everything. */
struct selection *selection_ref(struct selection *selection);
void selection_unref(struct selection *selection);
/* Returns the options, or NULL if the analysis is not narrowed. */
const char *narrowing_text(const struct analysis *analysis);

/* Tells whether the thread is among those of --pid, --tid and --comm. */
bool thread_is_chosen(const struct analysis *analysis, const struct thread *thread);
bool cpu_is_chosen(const struct analysis *analysis, const struct cpu *cpu);
/* Returns how much of the time from @since to @until is inside --time. */
uint64_t chosen_time(const struct analysis *analysis, uint64_t since, uint64_t until);
/* Moves the two in, to the first and last moment inside --time. Returns false if there is none. */
bool cut_to_chosen_time(const struct analysis *analysis, uint64_t *since, uint64_t *until);
/*
 * Returns how much of a thread's state from @since to @until is chosen, by all options. @cpu is the
 * one that it ran on or waited for; with NULL, it is the last that the thread ran on.
 */
uint64_t chosen_state_time(const struct analysis *analysis, const struct thread *thread,
			   const struct cpu *cpu, uint64_t since, uint64_t until);

/* The analysis calls these. The first takes from a step the counts that are not chosen. */
void narrow_step(struct analysis *analysis, struct step *step);
void narrow_uncounted_event(struct analysis *analysis, const struct cpu *cpu);
void note_narrowing(struct analysis *analysis);

#endif

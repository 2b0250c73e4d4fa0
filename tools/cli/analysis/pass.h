/* SPDX-License-Identifier: MIT */
/*
 * A pass is one question that is put to a trace. It subscribes to what the analysis decodes and
 * works out, keeps a state of its own, and at the end fills tables from it. All passes share one
 * reading of the trace.
 *
 * To add a table to tallytrace report, define a struct pass in a new file of passes/, and name it
 * in the list in passes/report.c.
 */
#ifndef TALLYTRACE_ANALYSIS_PASS_H
#define TALLYTRACE_ANALYSIS_PASS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analysis/analysis.h"
#include "table/table.h"

/*
 * A thread has gone from one state to another. Its changes follow each other with no hole, from
 * the start of the trace or its fork. A runnable thread that migrates has @from equal to @to.
 */
struct state_change {
	const struct thread *thread;
	/* @from is THREAD_UNKNOWN if events are missing, whatever the last change's @to was. */
	enum thread_state from, to;
	/*
	 * These are when it entered @from and @to. Some changes show only later, so @time may be
	 * before the present event.
	 */
	uint64_t since, time;
	const struct cpu *cpu; /* the one that it ran on or waited for in @from; or NULL */
	/* These three say what woke it, if @to is THREAD_WOKEN. A parent wakes its new child. */
	enum wake_cause cause;
	const struct thread *waker; /* NULL unless the cause is CAUSE_THREAD */
	const struct group *interrupt; /* the one that the waking was in; or NULL */
	/* The step whose event showed the change, or NULL if @to is THREAD_UNKNOWN. */
	const struct step *step;
};

/* A table is filled from these. Both pointers last until the document has been written. */
struct table_request {
	const struct analysis *analysis;
	void *state; /* the pass's */
	size_t limit; /* of the rows in a ranking, for table_begin_limit(); 0 for all */
	bool for_people; /* rows of totals are wanted, which a program would count twice */
	bool named; /* the user has asked for this table by its name */
};

struct pass_table {
	const char *name; /* for --table, and as the key in JSON */
	/* Sets the title and adds the rows. It runs again for each walk of a long table. */
	void (*fill)(struct table *table, const struct table_request *request);
	const char *needs; /* ends the note "The table is empty: the trace has no ..."; or NULL */
};

/* Any member may be NULL. What a callback is given is valid only during the call. */
struct pass {
	/* Returns the state that the other callbacks get. The trace's metadata has been read. */
	void *(*create)(struct analysis *analysis);
	/* Gets each event of each channel, after the threads have been updated for it. */
	void (*on_event)(void *state, const struct event *event);
	/* Gets each event that has counts, after the instances that it ends. */
	void (*on_step)(void *state, const struct step *step);
	/* Gets each system call, interrupt, span and function as it ends, unless it is narrowed out. */
	void (*on_instance)(void *state, const struct instance *instance);
	/* The end of the trace is no change: finish() finds the last state in each struct thread. */
	void (*on_state_change)(void *state, const struct state_change *change);
	/* Runs at the end of the trace, and may still add to the analysis's notes. */
	void (*finish)(void *state);
	/* Runs in analysis_destroy(). */
	void (*destroy)(void *state);
	const struct pass_table *tables; /* ends with a row of zeros */
	/*
	 * Returns a note, to be freed, on what the trace lacks for these tables; or NULL. It is shown
	 * only if one of them was asked for by name.
	 */
	char *(*lack)(const struct analysis *analysis);
};

/*
 * Subscribes @pass before analysis_run(), and returns its state. That is what its create() makes,
 * or @state if it has no create().
 */
void *analysis_add_pass(struct analysis *analysis, const struct pass *pass, void *state);
/* Returns the state of a pass that has been added. */
void *analysis_pass_state(const struct analysis *analysis, const struct pass *pass);
/* Frees the states of all passes, to make room for a second reading. */
void analysis_drop_passes(struct analysis *analysis);

/* The analysis calls these, to run one callback of every pass. */
void passes_on_event(const struct analysis *analysis, const struct event *event);
void passes_on_step(const struct analysis *analysis, const struct step *step);
void passes_on_instance(const struct analysis *analysis, const struct instance *instance);
void passes_on_state_change(const struct analysis *analysis, const struct state_change *change);
void passes_finish(const struct analysis *analysis);

void passes_init(struct analysis *analysis);
void passes_clear(struct analysis *analysis);

#endif

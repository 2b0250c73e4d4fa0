/* SPDX-License-Identifier: MIT */
/*
 * A history keeps what every thread and CPU did while some instances ran, for critical-path.c to
 * follow backwards. Its items link to earlier ones by their numbers in a spool, with 0 for none.
 * Their threads and interrupts are those of the first reading, which knows all their names.
 */
#ifndef TALLYTRACE_ANALYSIS_HISTORY_H
#define TALLYTRACE_ANALYSIS_HISTORY_H

#include <stddef.h>
#include <stdint.h>

#include "analysis/analysis.h"
#include "util/spool.h"

/* A time that a thread spent in one state. */
struct past_state {
	uint64_t begin, end;
	uint64_t previous; /* the same thread's state before this one */
	uint64_t switch_id; /* the event at which it had last left a CPU */
	const struct thread *thread;
	enum thread_state state;
	/* If it ran or was runnable, these are its CPU, and that CPU's last slice and thread. */
	uint32_t cpu;
	uint64_t slice;
	const struct thread *current;
	/* If it was blocked, these say what woke it. @waker is that thread's state up to @end. */
	enum wake_cause cause;
	uint64_t waker;
	const struct group *interrupt;
};

/*
 * Steps of one CPU in one thread, added up. If any thread changed its state during a step, then
 * that step is a slice of its own, since a piece of a path may begin there.
 */
struct past_slice {
	uint64_t begin, end;
	uint64_t previous; /* the same CPU's slice before this one */
	const struct thread *thread; /* NULL if it is not known */
	uint64_t missing; /* the metrics that have no figure */
	uint64_t counts[];
};

struct history {
	struct spool *states, *slices;
	uint64_t *last_states; /* for each instance, its thread's state when it ended */
};

/* Fills @history while @second runs. @first and the instances must last until then. */
void history_record(struct history *history, struct analysis *second, const struct analysis *first,
		    const struct instance *const *instances, size_t count);
void history_clear(struct history *history);

#endif

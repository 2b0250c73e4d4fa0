/* SPDX-License-Identifier: MIT */
/*
 * The critical path of an instance is its thread's time, with each wait for another thread replaced
 * by what that waker was doing meanwhile, and so on for the waker's own waits. Finding any number
 * of paths takes one further reading of the trace, and memory that does not grow with its events.
 */
#ifndef TALLYTRACE_ANALYSIS_CRITICAL_PATH_H
#define TALLYTRACE_ANALYSIS_CRITICAL_PATH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analysis/analysis.h"

/* Its threads and its interrupt belong to the first reading. */
struct path_piece {
	uint64_t begin, end;
	const struct thread *thread;
	enum thread_state state; /* never THREAD_DEAD */
	unsigned int depth; /* the number of wakers between the instance's thread and this one */
	uint32_t cpu; /* the one that it ran on or waited for */
	uint64_t switch_id; /* the sched_switch that began a wait; or 0 */
	const struct thread *behind; /* who had the CPU while it was runnable; or NULL */
	/* These three say what woke a blocked thread, as in struct state_change. */
	enum wake_cause cause;
	const struct group *interrupt;
	/* If this is set, the next pieces, of a greater depth, fill this one's time. */
	const struct thread *waker;
	/*
	 * The counts are the CPU's, with its interrupts, and so are those of @behind in a runnable
	 * piece. Counters are read only at events: a piece that begins or ends between two of its
	 * CPU's is @partial, and lacks that step's counts. The time is always whole.
	 */
	bool partial;
	uint64_t missing; /* the metrics that have no figure */
	uint64_t counts[];
};

/* The piece is valid only during the call. */
typedef void piece_visitor(const struct path_piece *piece, void *context);

struct critical_paths;

/*
 * Adds a pass to @second, which the caller runs up to the last instance's end. @instances are
 * copies from the @first reading, and must last as long as the result, as must @first.
 */
struct critical_paths *critical_paths_subscribe(struct analysis *second,
						const struct analysis *first,
						const struct instance *const *instances,
						size_t count);
/*
 * Visits the pieces of instance number @index in the order of time. Those with no waker cover the
 * instance from its beginning to its end, with no hole and no overlap.
 */
void critical_path_walk(struct critical_paths *paths, size_t index, piece_visitor *visit,
			void *context);
void critical_paths_destroy(struct critical_paths *paths);

#endif

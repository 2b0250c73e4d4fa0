/* SPDX-License-Identifier: MIT */
/* Adds up the pieces of a critical path that are alike, and puts the greatest sum into words. */
#ifndef TALLYTRACE_PASSES_PATH_SUMMARY_H
#define TALLYTRACE_PASSES_PATH_SUMMARY_H

#include <stddef.h>
#include <stdint.h>

#include <glib.h>

#include "analysis/critical-path.h"

/* Pieces are alike if they agree in all of this. */
struct path_activity {
	const struct thread *thread; /* NULL for the pieces that came after the limit on sums */
	/* This is the waker that the instance itself waited for, or NULL for its own pieces. */
	const struct thread *via;
	const struct thread *behind;
	const struct group *interrupt; /* only for CAUSE_INTERRUPT */
	enum thread_state state;
	enum wake_cause cause;
};

struct path_sum {
	struct path_activity activity;
	unsigned int depth; /* the greatest */
	uint64_t pieces, partial;
	uint64_t missing;
	uint64_t counts[];
};

struct path_activity piece_activity(const struct path_piece *piece);
/* Returns the struct path_sum of instance number @index, the longest first. */
GPtrArray *path_summarize(struct critical_paths *paths, size_t index, size_t width);
/* Returns a sentence such as "20.0 of 20.6 ms: waiting for a timer", to be freed. */
char *path_answer(const GPtrArray *sums, const struct instance *instance);
/* Returns words such as "preempted by hog", to be freed. */
char *activity_text(const struct path_activity *activity);
/* Returns words such as "the disk" or "irq eth0", to be freed. @interrupt may be NULL. */
char *cause_text(enum wake_cause cause, const struct group *interrupt);

#endif

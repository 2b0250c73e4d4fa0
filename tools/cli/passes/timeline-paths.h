/* SPDX-License-Identifier: MIT */
/* Puts the critical path of an instance into the timeline. */
#ifndef TALLYTRACE_PASSES_TIMELINE_PATHS_H
#define TALLYTRACE_PASSES_TIMELINE_PATHS_H

#include <stddef.h>

#include <glib.h>

#include "analysis/critical-path.h"
#include "table/timeline.h"

/* The timeline, and the labels that it has so far. */
struct labelled_timeline {
	struct timeline *timeline;
	const struct analysis *first;
	GHashTable *labels; /* by the address of what they name */
};

/* @thread is of the first reading. */
struct label *thread_label(const struct labelled_timeline *labelled, const struct thread *thread);
/* Returns the label of whatever is at the address @key. */
struct label *label_of(const struct labelled_timeline *labelled, const void *key, const char *name);
enum slice_kind state_kind(enum thread_state state);

void add_timeline_path(const struct labelled_timeline *labelled, struct critical_paths *paths,
		       size_t index, const struct instance *instance);

#endif

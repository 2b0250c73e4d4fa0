/* SPDX-License-Identifier: MIT */
/* Adds up samples by the function that each one hit. */
#ifndef TALLYTRACE_SYMBOLS_RESOLVER_H
#define TALLYTRACE_SYMBOLS_RESOLVER_H

#include <stdint.h>

#include <glib.h>

#include "sidecar/reader.h"
#include "trace/event.h"
#include "trace/stored-manifest.h"

/* One function, as one sampler saw it. */
struct hit {
	char *sampler, *object, *symbol;
	uint64_t samples;
	uint64_t period; /* the sum of theirs */
};

struct samples;

/* Files are read at the first sample that needs them. @symfs may be NULL. */
struct samples *samples_create(const struct side *side, const struct stored_manifest *manifest,
			       const char *symfs, GPtrArray *notes);
void samples_destroy(struct samples *samples);

/* Samples come in the order of time. @pid may be NO_TID. */
void samples_add(struct samples *samples, const struct event *event, int32_t pid);
/* Adds the last notes, and returns the hits: by sampler, and the greatest period first. */
const GPtrArray *samples_finish(struct samples *samples);

#endif

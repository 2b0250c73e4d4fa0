/* SPDX-License-Identifier: MIT */
/*
 * Replays the side file of mappings, to tell which file a process had at an address at some time.
 */
#ifndef TALLYTRACE_SYMBOLS_MAPPINGS_H
#define TALLYTRACE_SYMBOLS_MAPPINGS_H

#include <stdbool.h>
#include <stdint.h>

#include <glib.h>

#include "sidecar/reader.h"
#include "symbols/address-space.h"

/* What a mapping shows: a file, the vDSO, or anonymous memory. */
struct object {
	char *path, *id;
	void *state; /* for the caller's use; NULL at first */
};

struct mapped_object {
	struct mapping mapping; /* first, so that a pointer to it is also one to this struct */
	uint64_t offset;
	uint32_t pid; /* that made it; a child may have inherited it */
	struct object *object;
};

struct mappings;

/* If the side file is missing or damaged, that is added to @notes. */
struct mappings *mappings_read(const struct side_files *side, GPtrArray *notes);
bool mappings_are_present(const struct mappings *mappings);
/* Returns NULL if nothing is mapped there. @time must not fall from one call to the next. */
const struct mapped_object *mappings_find(struct mappings *mappings, uint64_t time, uint32_t pid,
					  uint64_t address);
void mappings_destroy(struct mappings *mappings);

#endif

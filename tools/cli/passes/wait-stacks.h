/* SPDX-License-Identifier: MIT */
/* The table of tallytrace explain with the stack at which each wait on the critical path began. */
#ifndef TALLYTRACE_PASSES_WAIT_STACKS_H
#define TALLYTRACE_PASSES_WAIT_STACKS_H

#include "passes/path-tables.h"

/* If the trace has such stacks, this reads it once more, and unwinds only the ones that it needs. */
void show_wait_stacks(struct document *document, struct table *table,
		      const struct explained_path *path);

#endif

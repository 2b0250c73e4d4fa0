/* SPDX-License-Identifier: MIT */
/* What tallytrace explain shows of a critical path: its answer, its sums and its pieces. */
#ifndef TALLYTRACE_PASSES_PATH_TABLES_H
#define TALLYTRACE_PASSES_PATH_TABLES_H

#include <stddef.h>

#include "analysis/critical-path.h"
#include "table/table.h"

/* What this points to must last until the document has been written. */
struct explained_path {
	const struct analysis *analysis; /* the first reading */
	const struct instance *instance;
	struct critical_paths *paths; /* of that instance alone */
	size_t limit; /* of each table's rows; 0 for all */
	struct table *sums, *pieces;
};

/* Fills the two tables, and makes the answer the document's title. */
void show_path(struct document *document, const struct explained_path *path);

#endif

/* SPDX-License-Identifier: MIT */
/* What the renderers share: the state of a walk over a table, and the widths of its columns. */
#ifndef TALLYTRACE_RENDER_LAYOUT_H
#define TALLYTRACE_RENDER_LAYOUT_H

#include <stddef.h>
#include <stdio.h>

#include "table/table.h"

/* One walk of a table by a writer. */
struct table_writer {
	FILE *out;
	size_t *columns; /* a number for each of @count columns, whose meaning is the writer's */
	size_t count;
	size_t rows; /* how many it has written */
};

/*
 * Returns how wide each column is for people, or 0 if it is a detail or empty. The caller frees the
 * array.
 */
size_t *table_widths(struct table *table);

const char *column_title(const struct column *column);

#endif

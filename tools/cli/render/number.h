/* SPDX-License-Identifier: MIT */
/* Numbers as programs read them, with no unit and no separators. */
#ifndef TALLYTRACE_RENDER_NUMBER_H
#define TALLYTRACE_RENDER_NUMBER_H

#include <inttypes.h>
#include <stdio.h>

#include "table/cell.h"

/* Writes nothing for a cell that is no number. */
static inline void write_number(FILE *out, const struct cell *cell)
{
	if (cell->type == CELL_UNSIGNED)
		fprintf(out, "%" PRIu64, cell->count);
	else if (cell->type == CELL_SIGNED)
		fprintf(out, "%" PRId64, cell->number);
	else if (cell->type == CELL_REAL)
		fprintf(out, "%.15g", cell->real);
}

#endif

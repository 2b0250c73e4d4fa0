/* SPDX-License-Identifier: MIT */
/* The tables of tallytrace diff. */
#ifndef TALLYTRACE_DIFF_TABLES_H
#define TALLYTRACE_DIFF_TABLES_H

#include <stddef.h>
#include <stdint.h>

#include "diff/comparison.h"
#include "table/table.h"

struct diff_shape {
	const struct comparison *comparison; /* which must last until the document is written */
	size_t sort; /* the quantity whose change ranks the rows */
	bool sort_given; /* otherwise a profile is ranked by its periods */
	uint32_t tables; /* a bit for each section that is wanted */
	size_t limit; /* of the rows in a table; 0 for all */
};

void diff_tables(struct document *document, const struct diff_shape *shape);

#endif

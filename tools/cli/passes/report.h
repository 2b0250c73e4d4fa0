/* SPDX-License-Identifier: MIT */
/* The passes of tallytrace report, and the document that their tables make. */
#ifndef TALLYTRACE_PASSES_REPORT_H
#define TALLYTRACE_PASSES_REPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analysis/pass.h"

/* Declares a pass and gives its address, so that a new pass needs no header. */
#define PASS(name)                             \
	({                                     \
		extern const struct pass name; \
		&(name);                       \
	})

struct report_shape {
	uint32_t tables; /* a bit for each of report_table_names() that is wanted */
	size_t limit; /* this and the next are as in struct table_request */
	bool for_people;
};

/* Returns the names of all tables in their order, and then NULL. */
const char *const *report_table_names(void);
/* All passes run, whichever tables are wanted, because their notes belong in every report. */
void report_add_passes(struct analysis *analysis);
/* @analysis must last until the document has been written. */
void build_report(struct document *document, const struct analysis *analysis,
		  const struct report_shape *shape);
/* Says why each table without rows is empty. Call it if the user asked for tables by name. */
void note_empty_tables(struct document *document);

#endif

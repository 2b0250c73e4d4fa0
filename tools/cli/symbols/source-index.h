/* SPDX-License-Identifier: MIT */
/* Finds source lines and inlined functions in DWARF. */
#ifndef TALLYTRACE_SYMBOLS_SOURCE_INDEX_H
#define TALLYTRACE_SYMBOLS_SOURCE_INDEX_H

#include <stdint.h>

#include <elfutils/libdw.h>
#include <glib.h>

/* Its texts are the Dwarf's. */
struct source_line {
	const char *name; /* of an inlined function, perhaps mangled; NULL for the outermost */
	const char *folder; /* that a relative @file is in; or NULL */
	const char *file; /* or NULL */
	unsigned int line;
};

struct source_index;

/* @dwarf may be NULL. */
struct source_index *source_index_create(Dwarf *dwarf);
void source_index_destroy(struct source_index *index);
/* Returns at least one struct source_line, the innermost first. */
GArray *source_index_find(struct source_index *index, uint64_t address);

/* Returns the name that the linker has, or would have, for a function; or NULL. */
const char *source_function_name(Dwarf_Die *function);

#endif

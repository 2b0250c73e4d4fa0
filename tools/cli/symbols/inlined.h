/* SPDX-License-Identifier: MIT */
/* Finds the places where a compiler has inlined a function. */
#ifndef TALLYTRACE_SYMBOLS_INLINED_H
#define TALLYTRACE_SYMBOLS_INLINED_H

#include <stdint.h>

#include <elfutils/libdw.h>

#include "symbols/source-name.h"

/* @function may be mangled, and lasts only for the call. */
typedef void inlined_visitor(void *data, const char *function, enum name_match match,
			     uint64_t address);

/* Visits the first instruction of each copy. @dwarf may be NULL. */
void inlined_copies_find(Dwarf *dwarf, const struct source_name *name, inlined_visitor *visit,
			 void *data);

#endif

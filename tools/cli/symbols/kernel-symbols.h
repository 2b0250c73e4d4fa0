/* SPDX-License-Identifier: MIT */
/* The kernel's functions: those at the start of a recording, and those that were loaded later. */
#ifndef TALLYTRACE_SYMBOLS_KERNEL_SYMBOLS_H
#define TALLYTRACE_SYMBOLS_KERNEL_SYMBOLS_H

#include "sidecar/reader.h"
#include "symbols/symbol-table.h"

struct kernel_symbols;

/* If a side file is missing or damaged, that is added to @notes. */
struct kernel_symbols *kernel_symbols_read(const struct side_files *side, GPtrArray *notes);
void kernel_symbols_destroy(struct kernel_symbols *kernel);
/* Returns NULL if there is none. @time must not fall from one call to the next. */
struct symbol *kernel_symbols_find(struct kernel_symbols *kernel, uint64_t time, uint64_t address);
/* Returns the functions that were there at the start. */
const struct symbol_table *kernel_symbols_at_start(const struct kernel_symbols *kernel);

#endif

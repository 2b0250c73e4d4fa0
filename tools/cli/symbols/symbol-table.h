/* SPDX-License-Identifier: MIT */
/* The functions of one program, library or kernel. */
#ifndef TALLYTRACE_SYMBOLS_SYMBOL_TABLE_H
#define TALLYTRACE_SYMBOLS_SYMBOL_TABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include <glib.h>

struct symbol {
	uint64_t start, end;
	int rank; /* of several at one address, the highest gives the name */
	const char *module; /* of the kernel; or NULL */
	char name[];
};

/* A struct of zeros is an empty table. */
struct symbol_table {
	GPtrArray *symbols;
	GPtrArray *segments; /* from offsets in the file to addresses */
};

/* @file is in the form of /proc/kallsyms. Returns false if it is empty, or ends inside a line. */
bool symbol_table_read_kernel(struct symbol_table *table, FILE *file);

/*
 * Reads the file that was at @path and has the build id @id ("-" if unknown), looking under @symfs
 * first unless that is NULL. Returns NULL, or the reason why there are no symbols.
 */
const char *symbol_table_read_elf(struct symbol_table *table, const char *path, const char *id,
				  const char *symfs);

const struct symbol *symbol_at_address(const struct symbol_table *table, uint64_t address);
const struct symbol *symbol_at_offset(const struct symbol_table *table, uint64_t offset);
void symbol_table_clear(struct symbol_table *table);

#endif

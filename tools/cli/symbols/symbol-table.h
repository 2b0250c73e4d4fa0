/* SPDX-License-Identifier: MIT */
/* The functions of one program, library or kernel, in the order of their addresses. */
#ifndef TALLYTRACE_SYMBOLS_SYMBOL_TABLE_H
#define TALLYTRACE_SYMBOLS_SYMBOL_TABLE_H

#include <stdbool.h>
#include <stdint.h>

#include <glib.h>

struct symbol {
	uint64_t start, end;
	const char *name; /* as the linker knows it, with no version */
	union {
		const char *version; /* in an ELF file, such as GLIBC_2.17; or NULL */
		const char *module; /* in the kernel, in brackets; or NULL */
	};
	const struct function *function; /* kept here by the resolver, once it is asked for */
	bool is_global, is_weak;
	bool is_unsized; /* @end is only a bound, as for a label in assembly code */
	bool is_ifunc; /* its code only chooses the function that callers get */
	bool is_old_version; /* only programs that were linked with an older library use it */
	bool is_stub; /* in the PLT; @name is the function that it leads to */
};

/* A struct of zeros is an empty table. */
struct symbol_table {
	GArray *symbols; /* of struct symbol */
	GStringChunk *texts;
};

/* The symbol's texts must last as long as the table. Sort the table before searching it. */
void symbol_table_add(struct symbol_table *table, const struct symbol *symbol);
/* Returns a copy of @text that lasts as long as the table. */
char *symbol_table_keep(struct symbol_table *table, const char *text);
void symbol_table_sort(struct symbol_table *table);
/* Of several names for one function, it gives the one that a programmer is likely to know. */
struct symbol *symbol_at_address(const struct symbol_table *table, uint64_t address);
void symbol_table_clear(struct symbol_table *table);

static inline size_t symbol_table_size(const struct symbol_table *table)
{
	return table->symbols ? table->symbols->len : 0;
}

static inline struct symbol *symbol_table_at(const struct symbol_table *table, size_t index)
{
	return &g_array_index(table->symbols, struct symbol, index);
}

#endif

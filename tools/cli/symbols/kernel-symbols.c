// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "sidecar/format.h"
#include "sidecar/kallsyms.h"
#include "symbols/address-space.h"
#include "symbols/kernel-symbols.h"
#include "util/message.h"
#include "util/order.h"

struct later_symbol {
	struct mapping mapping; /* first, so that a pointer to it is also one to this struct */
	uint64_t time;
	struct symbol symbol;
};

struct kernel_symbols {
	struct symbol_table table;
	GArray *later; /* of struct later_symbol, the earliest first */
	size_t applied; /* how many of those are in @space */
	struct address_space space;
};

static struct symbol symbol_of(struct kernel_symbols *kernel, const struct kallsyms_line *line)
{
	return (struct symbol){
		.start = line->address,
		.end = line->address + MIN(KERNEL_FUNCTION_MAX, ~line->address),
		.name = symbol_table_keep(&kernel->table, line->name),
		.module = line->module ? symbol_table_keep(&kernel->table, line->module) : NULL,
		.is_global = line->type == 'T',
		.is_unsized = true,
	};
}

static void take_symbol(struct kernel_symbols *kernel, char *text)
{
	struct kallsyms_line line;

	if (kallsyms_parse(text, &line) && line.address) {
		struct symbol symbol = symbol_of(kernel, &line);

		symbol_table_add(&kernel->table, &symbol);
	}
}

/* @text is "symbol TIME LENGTH", and then a line of /proc/kallsyms. */
static void take_change(struct kernel_symbols *kernel, char *text)
{
	struct later_symbol later = {};
	struct kallsyms_line line;

	if (strcmp(strsep(&text, " "), "symbol") != 0 || !text)
		return;
	later.time = strtoull(text, &text, 10);
	later.mapping.length = strtoull(text, &text, 16);
	if (!kallsyms_parse(text, &line))
		return;
	later.mapping.start = line.address;
	later.symbol = symbol_of(kernel, &line);
	g_array_append_val(kernel->later, later);
}

/* Closes @file. Returns false if it ends inside a line, or has fewer than @least bytes. */
static bool read_lines(struct kernel_symbols *kernel, FILE *file, uint64_t least,
		       void (*take)(struct kernel_symbols *, char *))
{
	g_autofree char *line = NULL;
	size_t size = 0;
	ssize_t length;
	bool is_whole;

	while ((length = getline(&line, &size, file)) > 0 && line[length - 1] == '\n')
		take(kernel, line);
	is_whole = length < 0 && (uint64_t)ftello(file) >= least;
	fclose(file);
	return is_whole;
}

static int compare_times(const void *a, const void *b)
{
	return order(((const struct later_symbol *)a)->time,
		     ((const struct later_symbol *)b)->time);
}

static void note_truncation(GPtrArray *notes, const char *name)
{
	add_note(notes, "The side file %s is truncated, so some symbols may be missing or wrong.",
		 name);
}

struct kernel_symbols *kernel_symbols_read(const struct side_files *side, GPtrArray *notes)
{
	struct kernel_symbols *kernel = g_new0(struct kernel_symbols, 1);
	FILE *file = side_files_open(side, SIDECAR_KERNEL_SYMBOLS);

	kernel->later = g_array_new(false, false, sizeof(struct later_symbol));
	if (!file)
		add_note(
			notes,
			"The kernel's symbols are not stored with this trace: it has no side file " SIDECAR_KERNEL_SYMBOLS
			".");
	else if (!read_lines(kernel, file, side->kernel_symbols_size, take_symbol) ||
		 !symbol_table_size(&kernel->table))
		note_truncation(notes, SIDECAR_KERNEL_SYMBOLS);
	symbol_table_sort(&kernel->table);

	file = side_files_open(side, SIDECAR_KERNEL_CHANGES);
	if (file && !read_lines(kernel, file, 0, take_change))
		note_truncation(notes, SIDECAR_KERNEL_CHANGES);
	g_array_sort(kernel->later, compare_times);
	return kernel;
}

struct symbol *kernel_symbols_find(struct kernel_symbols *kernel, uint64_t time, uint64_t address)
{
	struct later_symbol *later = (struct later_symbol *)kernel->later->data;

	/* New code often has the addresses of code that was unloaded, and hides that from then on. */
	while (kernel->applied < kernel->later->len && later[kernel->applied].time <= time)
		address_space_add(&kernel->space, &later[kernel->applied++].mapping);
	later = (struct later_symbol *)address_space_find(&kernel->space, address);
	return later ? &later->symbol : symbol_at_address(&kernel->table, address);
}

const struct symbol_table *kernel_symbols_at_start(const struct kernel_symbols *kernel)
{
	return &kernel->table;
}

void kernel_symbols_destroy(struct kernel_symbols *kernel)
{
	address_space_clear(&kernel->space);
	g_array_unref(kernel->later);
	symbol_table_clear(&kernel->table);
	free(kernel);
}

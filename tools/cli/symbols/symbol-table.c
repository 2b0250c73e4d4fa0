// SPDX-License-Identifier: MIT
#include <string.h>

#include "symbols/symbol-table.h"
#include "util/order.h"

/* How far back a search goes for a function that encloses smaller ones. */
#define NESTED_MAX 16

void symbol_table_add(struct symbol_table *table, const struct symbol *symbol)
{
	if (!table->symbols)
		table->symbols = g_array_new(false, false, sizeof(*symbol));
	g_array_append_vals(table->symbols, symbol, 1);
}

char *symbol_table_keep(struct symbol_table *table, const char *text)
{
	if (!table->texts)
		table->texts = g_string_chunk_new(4096);
	return g_string_chunk_insert(table->texts, text);
}

static int rank(const struct symbol *symbol)
{
	return 16 * !symbol->is_unsized + 8 * !symbol->is_old_version + 4 * (*symbol->name != '_') +
	       2 * symbol->is_global + !symbol->is_weak;
}

/* Of the names at one address, the best comes last. */
static int compare_symbols(const void *a, const void *b)
{
	const struct symbol *first = a, *second = b;

	if (first->start != second->start)
		return order(first->start, second->start);
	return rank(first) - rank(second) ?: strcmp(second->name, first->name);
}

void symbol_table_sort(struct symbol_table *table)
{
	size_t count = symbol_table_size(table), kept = 0;
	uint64_t sized_end = 0;

	if (!count)
		return;
	g_array_sort(table->symbols, compare_symbols);
	for (size_t i = 0; i < count; i++) {
		const struct symbol *symbol = symbol_table_at(table, i);

		/* A label within a function would split it in two. */
		if (symbol->is_unsized && symbol->start < sized_end)
			continue;
		if (!symbol->is_unsized)
			sized_end = MAX(sized_end, symbol->end);
		*symbol_table_at(table, kept++) = *symbol;
	}
	g_array_set_size(table->symbols, kept);
	for (uint64_t next = UINT64_MAX; kept--;) {
		struct symbol *symbol = symbol_table_at(table, kept);

		if (symbol->is_unsized)
			symbol->end = MIN(symbol->end, next);
		if (kept && symbol[-1].start != symbol->start)
			next = symbol->start;
	}
}

struct symbol *symbol_at_address(const struct symbol_table *table, uint64_t address)
{
	size_t low = 0, high = symbol_table_size(table);

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (symbol_table_at(table, middle)->start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t back = 1; back <= MIN(low, NESTED_MAX); back++) {
		if (address < symbol_table_at(table, low - back)->end)
			return symbol_table_at(table, low - back);
	}
	return NULL;
}

void symbol_table_clear(struct symbol_table *table)
{
	g_clear_pointer(&table->symbols, g_array_unref);
	g_clear_pointer(&table->texts, g_string_chunk_free);
}

// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/stacks.h"
#include "passes/costs.h"
#include "passes/profile.h"
#include "passes/symbols.h"
#include "util/message.h"
#include "util/order.h"

struct symbol_totals {
	const struct analysis *analysis;
	struct stacks *stacks;
	GPtrArray *symbols;
	GHashTable *index; /* a set of @symbols */
	uint64_t throttled;
};

static int compare_names(const void *a, const void *b)
{
	const struct symbol_total *first = a, *second = b;
	int result = strcmp(first->name, second->name) ?: strcmp(first->object, second->object);

	return result ?: strcmp(first->sampler, second->sampler);
}

static guint hash_total(const void *symbol)
{
	return g_str_hash(((const struct symbol_total *)symbol)->name);
}

static gboolean same_total(const void *a, const void *b)
{
	return !compare_names(a, b);
}

static void destroy_total(void *item)
{
	struct symbol_total *symbol = item;

	free(symbol->sampler);
	free(symbol->object);
	free(symbol->name);
	free(symbol);
}

static void *create(struct analysis *analysis)
{
	struct symbol_totals *totals = g_new0(struct symbol_totals, 1);

	totals->analysis = analysis;
	totals->stacks = stacks_of(analysis);
	totals->symbols = g_ptr_array_new_with_free_func(destroy_total);
	totals->index = g_hash_table_new(hash_total, same_total);
	return totals;
}

static struct symbol_total *total_of(struct symbol_totals *totals, const char *sampler,
				     struct location location)
{
	struct symbol_total key = { .sampler = (char *)sampler,
				    .object = (char *)location.function->object,
				    .name = (char *)location.function->name };
	struct symbol_total *symbol = g_hash_table_lookup(totals->index, &key);

	if (!symbol) {
		symbol = g_new0(struct symbol_total, 1);
		symbol->sampler = g_strdup(key.sampler);
		symbol->object = g_strdup(key.object);
		symbol->name = g_strdup(key.name);
		g_ptr_array_add(totals->symbols, symbol);
		g_hash_table_add(totals->index, symbol);
	}
	return symbol;
}

static void add_sample(void *state, const struct event *event)
{
	struct symbol_totals *totals = state;
	struct symbol_total *symbol;

	if (event->kind != EVENT_SAMPLE || !totals->analysis->chosen ||
	    !profile_span_has(totals->analysis, event))
		return;
	symbol = total_of(totals, side_files_sampler(&totals->analysis->side, event->type->name),
			  location_of_sample(totals->stacks, event));
	symbol->samples++;
	symbol->period += (uint64_t)event_number(event, SAMPLE_PERIOD);
	totals->throttled += event_number(event, SAMPLE_THROTTLED) != 0;
}

static int compare_totals(const void *a, const void *b, void *context)
{
	const struct symbol_total *first = *(void *const *)a, *second = *(void *const *)b;
	int result = strcmp(first->sampler, second->sampler) ?:
							       order(second->period, first->period);

	(void)context;
	return result ?: compare_names(first, second);
}

static void finish(void *state)
{
	struct symbol_totals *totals = state;

	if (totals->throttled)
		add_note(totals->analysis->notes,
			 "The kernel throttled sampling at %" PRIu64
			 " samples, so the periods add up to less than the counter.",
			 totals->throttled);
	g_ptr_array_sort_with_data(totals->symbols, compare_totals, NULL);
}

static void destroy(void *state)
{
	struct symbol_totals *totals = state;

	g_hash_table_unref(totals->index);
	g_ptr_array_unref(totals->symbols);
	free(totals);
}

static void add_sampler(struct table *table, size_t limit, struct symbol_total *const *symbols,
			size_t count)
{
	double total = 0;

	table_begin_limit(table, limit);
	for (size_t i = 0; i < count; i++)
		total += (double)symbols[i]->period;
	for (size_t i = 0; i < count; i++) {
		start_row(table, symbols[i]->name, "symbol");
		table_put(table, STYLE_TEXT, text_cell(symbols[i]->object), "object");
		table_put(table, STYLE_TEXT, text_cell(symbols[i]->sampler), "sampler");
		table_put(table, STYLE_COUNT | SUMS, count_cell(symbols[i]->samples), "samples");
		table_put(table, STYLE_COUNT | SUMS, count_cell(symbols[i]->period), "period");
		table_put(table, STYLE_PERCENT | SUMS,
			  percent_cell((double)symbols[i]->period, total), "share");
	}
	table_end_limit(table);
}

static void fill_symbols(struct table *table, const struct table_request *request)
{
	const struct symbol_totals *totals = request->state;
	struct symbol_total *const *symbols = (struct symbol_total *const *)totals->symbols->pdata;
	size_t count = totals->symbols->len;

	table_title(table, g_strdup("Sampled symbols"));
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && !strcmp(symbols[end]->sampler, symbols[first]->sampler))
			end++;
		add_sampler(table, request->limit, symbols + first, end - first);
	}
}

static const struct pass_table tables[] = {
	{ "symbols", fill_symbols, "samples; tallytrace record takes them with -F or --sample" },
	{},
};

const struct pass symbols_pass = {
	.create = create,
	.on_event = add_sample,
	.finish = finish,
	.destroy = destroy,
	.tables = tables,
};

const GPtrArray *sampled_symbols(const struct analysis *analysis)
{
	return ((const struct symbol_totals *)analysis_pass_state(analysis, &symbols_pass))
		->symbols;
}

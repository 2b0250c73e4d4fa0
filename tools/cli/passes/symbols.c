// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "passes/costs.h"
#include "passes/symbols.h"
#include "symbols/resolver.h"
#include "util/message.h"
#include "util/order.h"

#define MODE_KERNEL 0

/* NOLINTNEXTLINE(misc-redundant-expression): the two are defined in different layers. */
_Static_assert(NO_TID == UNKNOWN_PID, "an event's pid is given to the resolver as it is");

struct profile {
	const struct analysis *analysis;
	struct resolver *resolver;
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
	struct profile *profile = g_new0(struct profile, 1);

	profile->analysis = analysis;
	profile->resolver = resolver_create(&analysis->side, analysis->options.symfs,
					    analysis->notes);
	profile->symbols = g_ptr_array_new_with_free_func(destroy_total);
	profile->index = g_hash_table_new(hash_total, same_total);
	return profile;
}

/* Returns the pid under which the side files list the mappings of the event's process. */
static int32_t mapped_pid(const struct analysis *analysis, const struct event *event)
{
	const struct cpu *cpu = analysis->cpus->pdata[event->cpu];

	if (side_files_in_namespace(&analysis->side))
		return event_pid_in(event, analysis->side.mappings_pid_ns);
	if (event_pid(event) != NO_TID || !cpu->current)
		return event_pid(event);
	return cpu->current->process ? cpu->current->process->pid : cpu->current->tid;
}

static struct symbol_total *total_of(struct profile *profile, const char *sampler,
				     struct location location)
{
	struct symbol_total key = { .sampler = (char *)sampler,
				    .object = (char *)location.function->object,
				    .name = (char *)location.function->name };
	struct symbol_total *symbol = g_hash_table_lookup(profile->index, &key);

	if (!symbol) {
		symbol = g_new0(struct symbol_total, 1);
		symbol->sampler = g_strdup(key.sampler);
		symbol->object = g_strdup(key.object);
		symbol->name = g_strdup(key.name);
		g_ptr_array_add(profile->symbols, symbol);
		g_hash_table_add(profile->index, symbol);
	}
	return symbol;
}

static void add_sample(void *state, const struct event *event)
{
	struct profile *profile = state;
	struct location location;
	uint64_t address;
	struct symbol_total *symbol;

	if (event->kind != EVENT_SAMPLE || !profile->analysis->chosen)
		return;
	address = (uint64_t)event_number(event, SAMPLE_IP);
	if (event_number(event, SAMPLE_MODE) == MODE_KERNEL)
		location = resolve_kernel(profile->resolver, event->time, address);
	else
		location = resolve_user(profile->resolver, event->time,
					mapped_pid(profile->analysis, event), address);
	symbol = total_of(profile, side_files_sampler(&profile->analysis->side, event->type->name),
			  location);
	symbol->samples++;
	symbol->period += (uint64_t)event_number(event, SAMPLE_PERIOD);
	profile->throttled += event_number(event, SAMPLE_THROTTLED) != 0;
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
	struct profile *profile = state;

	resolver_finish(profile->resolver);
	if (profile->throttled)
		add_note(profile->analysis->notes,
			 "The kernel throttled sampling at %" PRIu64
			 " samples, so the periods add up to less than the counter.",
			 profile->throttled);
	g_ptr_array_sort_with_data(profile->symbols, compare_totals, NULL);
}

static void destroy(void *state)
{
	struct profile *profile = state;

	resolver_destroy(profile->resolver);
	g_hash_table_unref(profile->index);
	g_ptr_array_unref(profile->symbols);
	free(profile);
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
	const struct profile *profile = request->state;
	struct symbol_total *const *symbols = (struct symbol_total *const *)profile->symbols->pdata;
	size_t count = profile->symbols->len;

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
	return ((const struct profile *)analysis_pass_state(analysis, &symbols_pass))->symbols;
}

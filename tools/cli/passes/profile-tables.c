// SPDX-License-Identifier: MIT
/* The report's tables of profiles: by function, by caller and callee, by line, and by stack. */
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "passes/costs.h"
#include "passes/profile.h"
#include "util/order.h"

/* One profile's rows in a table. */
struct section {
	struct cost_table costs;
	const struct profile *profile;
	const struct profile_options *options;
	int metric; /* the one that --sort names; or -1, for the samples' periods */
};

/* What the stacks with one pair of functions, or with one innermost frame, have cost. */
struct sum {
	const void *key, *other;
	size_t rank; /* of @key among the functions */
	const struct profile_stack *last; /* so that a recursive stack is added once */
	struct profile_cost cost;
};

static uint64_t weight(const struct section *section, const struct profile_cost *cost)
{
	return section->metric < 0 ? cost->period : cost->counts[section->metric];
}

static struct cell share_cell(const struct section *section, const struct profile_cost *cost)
{
	return percent_cell((double)weight(section, cost),
			    (double)weight(section, &section->profile->total));
}

static const struct profile *off_cpu_of(const struct analysis *analysis)
{
	const GPtrArray *profiles = profiles_of(analysis);
	const struct profile *last = profiles->len ? profiles->pdata[profiles->len - 1] : NULL;

	return last && last->kind == PROFILE_OFF_CPU ? last : NULL;
}

/* A trace can have hundreds of events with stacks, so they are shown by function only on demand. */
static void fill_sections(struct table *table, const struct table_request *request,
			  const char *title, void (*fill)(const struct section *section))
{
	const struct analysis *analysis = request->analysis;
	const GPtrArray *profiles = profiles_of(analysis);
	struct section section = { .options = profile_options_of(analysis) };
	bool sampled = profiles->len &&
		       ((struct profile *)profiles->pdata[0])->kind == PROFILE_SAMPLES;

	cost_table_init(&section.costs, table, request, analysis->sort);
	table_title(table,
		    g_strconcat(title, sampled ? ", estimated from samples" : ", in events", NULL));
	for (size_t i = 0; i < profiles->len; i++) {
		const struct profile *profile = profiles->pdata[i];
		bool sorts = analysis->options.sort &&
			     profile->metrics & METRIC_BIT(analysis->sort);

		if (profile->kind == PROFILE_OFF_CPU ||
		    (profile->kind == PROFILE_EVENTS && i && !section.options->event))
			break;
		section.profile = profile;
		section.metric = sorts ? (int)analysis->sort : -1;
		table_begin_limit(table, request->limit);
		fill(&section);
		table_end_limit(table);
	}
}

static void start_function(const struct section *section, const struct function *function,
			   const char *kind)
{
	start_row(section->costs.table, function->name, kind);
	table_put(section->costs.table, STYLE_TEXT, text_cell(function->object), "object");
}

/* @sums is SUMS if no sample is in two rows, and otherwise 0. */
static void put_cost(const struct section *section, const struct profile_cost *cost,
		     unsigned int sums)
{
	const struct analysis *analysis = section->costs.analysis;
	const struct profile *profile = section->profile;
	uint64_t missing = ~profile->metrics |
			   never_counted(analysis, cost->counts, analysis->lacked);
	struct table *table = section->costs.table;

	table_put(table, STYLE_TEXT, text_cell(profile->name), "sampler");
	table_put(table, STYLE_COUNT | sums, count_cell(cost->samples), "samples");
	table_put(table, STYLE_COUNT | DETAIL | sums, count_cell(cost->period), "period");
	for (size_t i = 0; i < analysis->width; i++) {
		if (profile->metrics & METRIC_BIT(i))
			table_put(table, metric_style(i) | sums,
				  missing & METRIC_BIT(i) ? NO_CELL : count_cell(cost->counts[i]),
				  "%s", analysis->facts.metrics.names[i]);
	}
	ratios_put(table, &section->costs.ratios, cost->counts, missing, analysis->lacked);
}

static int compare_by_self(const void *a, const void *b, void *section)
{
	const struct profile_function *first = *(void *const *)a, *second = *(void *const *)b;

	return order(weight(section, &second->self), weight(section, &first->self));
}

static int compare_by_total(const void *a, const void *b, void *section)
{
	const struct profile_function *first = *(void *const *)a, *second = *(void *const *)b;

	return order(weight(section, &second->total), weight(section, &first->total));
}

static GPtrArray *rank_functions(const struct section *section, bool by_total)
{
	GPtrArray *ranked = g_ptr_array_new();

	g_ptr_array_extend(ranked, section->profile->functions, NULL, NULL);
	g_ptr_array_sort_with_data(ranked, by_total ? compare_by_total : compare_by_self,
				   (void *)section);
	return ranked;
}

static void put_total(const struct section *section, const struct profile_cost *total)
{
	const struct analysis *analysis = section->costs.analysis;
	struct table *table = section->costs.table;

	table_put(table, STYLE_PERCENT, share_cell(section, total), "total");
	table_put(table, STYLE_COUNT | DETAIL, count_cell(total->samples), "samples.total");
	table_put(table, STYLE_COUNT | DETAIL, count_cell(total->period), "period.total");
	for (size_t i = 0; i < analysis->width; i++) {
		if (section->profile->metrics & METRIC_BIT(i))
			table_put(table, metric_style(i) | DETAIL, count_cell(total->counts[i]),
				  "%s.total", analysis->facts.metrics.names[i]);
	}
}

static void add_functions(const struct section *section)
{
	const struct profile *off_cpu = off_cpu_of(section->costs.analysis);
	g_autoptr(GPtrArray) ranked = rank_functions(section, section->options->by_total);
	g_autoptr(GHashTable) blocked = g_hash_table_new(NULL, NULL);
	struct table *table = section->costs.table;

	for (size_t i = 0; off_cpu && i < off_cpu->functions->len; i++) {
		struct profile_function *row = off_cpu->functions->pdata[i];

		g_hash_table_insert(blocked, (void *)row->function, &row->total);
	}
	for (size_t i = 0; i < ranked->len; i++) {
		const struct profile_function *row = ranked->pdata[i];
		const struct profile_cost *waits = g_hash_table_lookup(blocked, row->function);

		start_function(section, row->function, "function");
		put_cost(section, &row->self, SUMS);
		table_put(table, STYLE_PERCENT | SUMS, share_cell(section, &row->self), "self");
		/* Without callers, a total would only repeat the function's own cost. */
		if (section->profile->has_callers)
			put_total(section, &row->total);
		if (off_cpu)
			table_put(table, STYLE_TIME, count_cell(waits ? waits->period : 0),
				  "blocked");
	}
}

static guint hash_sum(const void *item)
{
	const struct sum *sum = item;

	return g_direct_hash(sum->key) * 31 + g_direct_hash(sum->other);
}

static gboolean same_sum(const void *a, const void *b)
{
	const struct sum *first = a, *second = b;

	return first->key == second->key && first->other == second->other;
}

static void destroy_sum(void *sum)
{
	profile_cost_clear(&((struct sum *)sum)->cost);
	free(sum);
}

static int compare_sums(const void *a, const void *b, void *section)
{
	const struct sum *first = *(void *const *)a, *second = *(void *const *)b;

	return order(first->rank, second->rank) ?:
		       order(weight(section, &second->cost), weight(section, &first->cost));
}

/* Adds a stack to the member of @sums that @key stands for. @index is a set of those. */
static void add_to_sum(const struct section *section, GPtrArray *sums, GHashTable *index,
		       struct sum key, const struct profile_stack *entry)
{
	struct sum *sum = g_hash_table_lookup(index, &key);

	if (!sum) {
		sum = g_memdup2(&key, sizeof(key));
		g_hash_table_add(index, sum);
		g_ptr_array_add(sums, sum);
	}
	if (sum->last != entry)
		profile_cost_add(&sum->cost, &entry->cost, section->costs.analysis->width);
	sum->last = entry;
}

/* Callers are listed for the functions that cost most themselves, and callees for the greatest totals. */
static GPtrArray *add_up_calls(const struct section *section, bool of_callers)
{
	g_autoptr(GPtrArray) ranked = rank_functions(section, !of_callers);
	g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) index = g_hash_table_new(hash_sum, same_sum);
	GPtrArray *sums = g_ptr_array_new_with_free_func(destroy_sum);
	const char *only = section->options->function;

	for (size_t i = 0; i < ranked->len; i++) {
		const struct profile_function *row = ranked->pdata[i];

		if (!only || !strcmp(row->function->name, only))
			g_hash_table_insert(ranks, (void *)row->function, GSIZE_TO_POINTER(i + 1));
	}
	for (size_t i = 0; i < section->profile->stacks->len; i++) {
		const struct profile_stack *entry = section->profile->stacks->pdata[i];
		const struct stack_frame *const *frames = entry->stack->frames;

		for (size_t at = 0; at + 1 < entry->stack->depth; at++) {
			struct sum key = { .key = frames[at + !of_callers]->function,
					   .other = frames[at + of_callers]->function };

			key.rank = GPOINTER_TO_SIZE(g_hash_table_lookup(ranks, key.key));
			if (key.rank)
				add_to_sum(section, sums, index, key, entry);
		}
	}
	g_ptr_array_sort_with_data(sums, compare_sums, (void *)section);
	return sums;
}

static void add_calls(const struct section *section, bool of_callers)
{
	const char *other_key = of_callers ? "caller" : "callee";
	struct table *table = section->costs.table;
	g_autoptr(GPtrArray) sums = NULL;

	if (!section->profile->has_callers)
		return;
	sums = add_up_calls(section, of_callers);
	for (size_t i = 0; i < sums->len; i++) {
		const struct sum *sum = sums->pdata[i];
		const struct function *other = sum->other;

		start_function(section, sum->key, other_key);
		table_put(table, STYLE_TEXT, text_cell(other->name), "%s", other_key);
		table_put(table, STYLE_TEXT | DETAIL, text_cell(other->object), "%s.object",
			  other_key);
		put_cost(section, &sum->cost, 0);
		table_put(table, STYLE_PERCENT, share_cell(section, &sum->cost), "share");
	}
}

static void add_callers(const struct section *section)
{
	add_calls(section, true);
}

static void add_callees(const struct section *section)
{
	add_calls(section, false);
}

static void add_lines(const struct section *section)
{
	g_autoptr(GPtrArray) sums = g_ptr_array_new_with_free_func(destroy_sum);
	g_autoptr(GHashTable) index = g_hash_table_new(hash_sum, same_sum);
	struct table *table = section->costs.table;

	for (size_t i = 0; i < section->profile->stacks->len; i++) {
		const struct profile_stack *entry = section->profile->stacks->pdata[i];
		const struct stack_frame *const *frames = entry->stack->frames;
		struct sum key = { .key = frames[0] };

		for (size_t at = 0; frames[at]->inlined; at++)
			key.other = frames[at + 1]->function;
		if (frames[0]->file)
			add_to_sum(section, sums, index, key, entry);
	}
	g_ptr_array_sort_with_data(sums, compare_sums, (void *)section);
	for (size_t i = 0; i < sums->len; i++) {
		const struct sum *sum = sums->pdata[i];
		const struct stack_frame *frame = sum->key;
		const struct function *home = sum->other;
		g_autofree char *source = g_strdup_printf("%s:%u", basename(frame->file),
							  frame->line);

		start_function(section, frame->function, "line");
		table_put(table, STYLE_TEXT, text_cell(source), "source");
		table_put(table, STYLE_TEXT | DETAIL, text_cell(frame->file), "file");
		table_put(table, STYLE_ID | DETAIL, count_cell(frame->line), "line");
		table_put(table, STYLE_TEXT, home ? text_cell(home->name) : NO_CELL, "inlined_in");
		put_cost(section, &sum->cost, SUMS);
		table_put(table, STYLE_PERCENT | SUMS, share_cell(section, &sum->cost), "share");
	}
}

static void fill_off_cpu(struct table *table, const struct table_request *request)
{
	const struct profile *profile = off_cpu_of(request->analysis);

	table_title(table, g_strdup("Off-CPU time, by the stack at which threads blocked"));
	table_begin_limit(table, request->limit);
	for (size_t i = 0; profile && i < profile->stacks->len; i++) {
		const struct profile_stack *entry = profile->stacks->pdata[i];

		start_row(table, entry->comm, "stack");
		table_put(table, STYLE_COUNT | SUMS, count_cell(entry->cost.samples), "count");
		table_put(table, STYLE_TIME | SUMS, count_cell(entry->cost.period), "blocked");
		table_put(table, STYLE_PERCENT | SUMS,
			  percent_cell((double)entry->cost.period, (double)profile->total.period),
			  "share");
		stack_put(table, entry->stack);
	}
	table_end_limit(table);
}

struct event_stack {
	const char *event;
	const struct profile_stack *entry;
};

static int compare_event_stacks(const void *a, const void *b)
{
	const struct event_stack *first = a, *second = b;

	return order(second->entry->cost.samples, first->entry->cost.samples);
}

static void fill_event_stacks(struct table *table, const struct table_request *request)
{
	g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct event_stack));
	const GPtrArray *profiles = profiles_of(request->analysis);

	for (size_t i = 0; i < profiles->len; i++) {
		const struct profile *profile = profiles->pdata[i];

		for (size_t j = 0; profile->kind == PROFILE_EVENTS && j < profile->stacks->len;
		     j++) {
			struct event_stack row = { profile->name, profile->stacks->pdata[j] };

			g_array_append_val(rows, row);
		}
	}
	g_array_sort(rows, compare_event_stacks);
	table_title(table, g_strdup("Events, by stack"));
	table_begin_limit(table, request->limit);
	for (size_t i = 0; i < rows->len; i++) {
		const struct event_stack *row = &g_array_index(rows, struct event_stack, i);

		start_row(table, row->event, "stack");
		table_put(table, STYLE_TEXT, text_cell(row->entry->comm), "thread");
		table_put(table, STYLE_COUNT | SUMS, count_cell(row->entry->cost.samples), "count");
		stack_put(table, row->entry->stack);
	}
	table_end_limit(table);
}

static void fill_profile(struct table *table, const struct table_request *request)
{
	fill_sections(table, request, "Profile by function", add_functions);
}

static void fill_callers(struct table *table, const struct table_request *request)
{
	fill_sections(table, request, "Callers", add_callers);
}

static void fill_callees(struct table *table, const struct table_request *request)
{
	fill_sections(table, request, "Callees", add_callees);
}

static void fill_lines(struct table *table, const struct table_request *request)
{
	fill_sections(table, request, "Source lines", add_lines);
}

#define USE_CALL_GRAPH "; tallytrace record takes them with --call-graph dwarf"

static const struct pass_table tables[] = {
	{ "profile", fill_profile, "samples" USE_CALL_GRAPH },
	{ "callers", fill_callers, "samples with stacks" USE_CALL_GRAPH },
	{ "callees", fill_callees, "samples with stacks" USE_CALL_GRAPH },
	{ "lines", fill_lines, "samples in code with debug information; build with -g" },
	{ "off_cpu", fill_off_cpu, "waits with stacks" USE_CALL_GRAPH },
	{ "event_stacks", fill_event_stacks,
	  "chosen events with stacks" USE_CALL_GRAPH " -e EVENT" },
	{},
};

const struct pass profile_tables_pass = { .tables = tables };

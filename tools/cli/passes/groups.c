// SPDX-License-Identifier: MIT
/* The tables of system calls, interrupts, spans and probed functions, with a row for each name. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "passes/costs.h"
#include "passes/tracer.h"
#include "util/order.h"

#define KIND_BIT(kind) (1U << (kind))
#define INTERRUPTS     (KIND_BIT(GROUP_IRQ) | KIND_BIT(GROUP_SOFTIRQ))
#define NESTING	       (KIND_BIT(GROUP_SPAN) | KIND_BIT(GROUP_FUNCTION))

static int compare_groups(const void *a, const void *b, void *context)
{
	const struct group *first = *(void *const *)a, *second = *(void *const *)b;
	const struct analysis *analysis = context;
	int result = analysis->by_elapsed ? order(second->elapsed, first->elapsed) : 0;

	result = result ?: compare_counts(first->totals, second->totals, analysis->instance_sort);
	return result ?: strcmp(first->name, second->name);
}

static void put_percentiles(struct table *table, const struct histogram *histogram,
			    unsigned int style, const char *measure)
{
	static const struct {
		const char *name;
		unsigned int percent, flags;
	} points[] = { { "min", 0, DETAIL },
		       { "p50", 50, 0 },
		       { "p90", 90, DETAIL },
		       { "p99", 99, 0 },
		       { "max", 100, 0 } };

	for (size_t i = 0; i < G_N_ELEMENTS(points); i++)
		table_put(table, style | points[i].flags,
			  histogram->count ?
				  count_cell(histogram_percentile(histogram, points[i].percent)) :
				  NO_CELL,
			  "%s.%s", measure, points[i].name);
}

/* People are shown only the rows whose slowest instance spent most of its time waiting. */
static void put_slowest(const struct cost_table *costs, const struct group *group)
{
	bool known = group->slowest_id && costs->analysis->facts.has[EVENT_SWITCH];
	struct cell remark = NO_CELL;

	table_put(costs->table, STYLE_ID | DETAIL,
		  group->slowest_id ? count_cell(group->slowest_id) : NO_CELL, "slowest");
	table_put(costs->table, STYLE_TIME | DETAIL,
		  known ? count_cell(group->slowest_waiting) : NO_CELL, "slowest.waiting");
	if (!costs->for_people)
		return;
	if (known && group->slowest_waiting > group->slowest_elapsed / 2) {
		char *waiting = time_text(group->slowest_waiting);
		char *elapsed = time_text(group->slowest_elapsed);
		char *text = g_strdup_printf("waited %s of %s", waiting, elapsed);

		remark = text_cell(text);
		free(text);
		free(elapsed);
		free(waiting);
	}
	table_put(costs->table, STYLE_TEXT, remark, "remark.slowest");
}

static void add_group(const struct cost_table *costs, const struct group *group)
{
	const struct analysis *analysis = costs->analysis;
	unsigned int elapsed_flags = analysis->by_elapsed || KIND_BIT(group->kind) & NESTING ?
					     0 :
					     DETAIL;
	struct table *table = costs->table;

	start_row(costs->table, group->name, group_kind_names[group->kind]);
	if (KIND_BIT(group->kind) & INTERRUPTS) {
		char *label = g_strdup_printf("%s %" PRId64, group_kind_names[group->kind],
					      group->number);

		table_put(table, STYLE_TEXT, text_cell(label), "source");
		free(label);
	}
	if (group->object)
		table_put(table, STYLE_TEXT, text_cell(basename(group->object)), "object");
	table_put(table, STYLE_COUNT | SUMS, count_cell(group->count), "count");
	table_put(table, STYLE_COUNT | SUMS,
		  group->partial || !costs->for_people ? count_cell(group->partial) : NO_CELL,
		  "partial");
	if (group->kind == GROUP_CALL)
		table_put(table, STYLE_COUNT | SUMS,
			  group->no_entry || !costs->for_people ? count_cell(group->no_entry) :
								  NO_CELL,
			  "no-entry");
	table_put(table, STYLE_TIME | SUMS | elapsed_flags, count_cell(group->elapsed), "elapsed");
	put_costs(costs, group->totals, costs->analysis->facts.at_switch, group->lacked);
	if (group->kind == GROUP_FUNCTION)
		put_probe_costs(costs, group, group->totals, group->probe_hits,
				analysis->facts.at_switch | group->lacked);
	for (size_t metric = 0; metric < costs->analysis->width; metric++) {
		bool shown = metric == costs->metric && !analysis->by_elapsed;

		if (metric != METRIC_EVENTS)
			put_percentiles(table, &group->histograms[metric],
					metric_style(metric) | (shown ? 0 : DETAIL),
					analysis->facts.metrics.names[metric]);
	}
	table_put(table, STYLE_ID | DETAIL, group->worst_id ? count_cell(group->worst_id) : NO_CELL,
		  "worst");
	put_percentiles(table, &group->elapsed_histogram, STYLE_TIME | WHOLE_KEY | elapsed_flags,
			"elapsed");
	put_slowest(costs, group);
}

static void fill_groups(struct table *table, const struct table_request *request, const char *title,
			unsigned int kinds)
{
	const struct analysis *analysis = request->analysis;
	uint64_t totals[METRICS_MAX] = {};
	GPtrArray *groups = g_ptr_array_new();
	struct cost_table costs;

	cost_table_init(&costs, table, request, request->analysis->instance_sort);
	start_ranking(&costs, g_strdup_printf("%s, by %s (p50, p99 and max are of one instance)",
					      title, instance_sort_name(analysis)));
	for (size_t i = 0; i < analysis->groups->len; i++) {
		struct group *group = analysis->groups->pdata[i];

		if ((KIND_BIT(group->kind) & kinds) &&
		    (group->count || group->object || group->totals[METRIC_EVENTS] ||
		     group->totals[METRIC_TIME]))
			g_ptr_array_add(groups, group);
	}
	g_ptr_array_sort_with_data(groups, compare_groups, (void *)analysis);
	for (size_t i = 0; i < groups->len; i++) {
		add_group(&costs, groups->pdata[i]);
		counts_add(totals, ((struct group *)groups->pdata[i])->totals, analysis->width);
	}
	g_ptr_array_unref(groups);
	table_end_limit(table);
	/* Spans and functions can nest, so their sum means nothing. */
	if (!(kinds & NESTING))
		add_total(&costs, totals, analysis->facts.at_switch);
}

static void fill_calls(struct table *table, const struct table_request *request)
{
	fill_groups(table, request, "System calls", KIND_BIT(GROUP_CALL));
}

static void fill_interrupts(struct table *table, const struct table_request *request)
{
	fill_groups(table, request, "Interrupts", INTERRUPTS);
}

static void fill_spans(struct table *table, const struct table_request *request)
{
	fill_groups(table, request, "Spans", KIND_BIT(GROUP_SPAN));
}

static void fill_functions(struct table *table, const struct table_request *request)
{
	fill_groups(table, request, "Probed functions, with all that they call",
		    KIND_BIT(GROUP_FUNCTION));
}

static const struct pass_table tables[] = {
	{ "syscalls", fill_calls, "system calls" },
	{ "interrupts", fill_interrupts, "interrupts" },
	{ "spans", fill_spans, "spans; a program makes them with tallytrace_span_begin()" },
	{ "functions", fill_functions, "return of a function; record with --probe PLACE%return" },
	{},
};

const struct pass groups_pass = {
	.tables = tables,
};

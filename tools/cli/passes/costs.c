// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include <glib.h>

#include "passes/baseline.h"
#include "passes/costs.h"
#include "util/order.h"

void cost_table_init(struct cost_table *costs, struct table *table,
		     const struct table_request *request, size_t metric)
{
	*costs = (struct cost_table){ .table = table,
				      .analysis = request->analysis,
				      .limit = request->limit,
				      .for_people = request->for_people,
				      .metric = metric,
				      .sort = request->analysis->facts.metrics.names[metric] };
	ratios_find(&costs->ratios, &request->analysis->facts.metrics);
}

void start_row(struct table *table, const char *name, const char *kind)
{
	table_row(table);
	table_put(table, STYLE_TEXT, text_cell(name), "name");
	table_put(table, STYLE_TEXT | DETAIL, text_cell(kind), "kind");
}

void put_counts(struct table *table, const struct analysis *analysis, const uint64_t *counts,
		uint64_t missing)
{
	for (size_t i = 0; i < analysis->width; i++)
		table_put(table, metric_style(i) | SUMS | (i == METRIC_EVENTS ? DETAIL : 0),
			  missing & METRIC_BIT(i) ? NO_CELL : count_cell(counts[i]), "%s",
			  analysis->facts.metrics.names[i]);
}

uint64_t never_counted(const struct analysis *analysis, const uint64_t *counts, uint64_t lacked)
{
	uint64_t metrics = 0;

	for (size_t i = METRIC_COUNTERS; i < analysis->width; i++)
		metrics |= counts[i] ? 0 : METRIC_BIT(i);
	return metrics & lacked;
}

void put_costs(const struct cost_table *costs, const uint64_t *counts, uint64_t missing,
	       uint64_t lacked)
{
	const struct analysis *analysis = costs->analysis;
	struct table *table = costs->table;
	size_t sort = costs->metric;

	missing |= never_counted(analysis, counts, lacked);
	put_counts(table, analysis, counts, missing);
	put_metric_names(table, analysis, lacked, "lacks");
	ratios_put(table, &costs->ratios, counts, missing, lacked);
	table_put(table, STYLE_PERCENT | SUMS,
		  missing & METRIC_BIT(sort) ?
			  NO_CELL :
			  percent_cell((double)counts[sort], (double)analysis->totals[sort]),
		  "share");
	for (size_t i = 0; i < analysis->width; i++) {
		uint64_t cost = calibration_cost(&analysis->calibration, counts, i);

		if (!(analysis->calibration.metrics & ~missing & ~lacked & METRIC_BIT(i)))
			continue;
		table_put(table, metric_style(i) | SUMS | DETAIL, count_cell(cost), "%s.tracer",
			  analysis->facts.metrics.names[i]);
		if (i == sort)
			table_put(table, STYLE_PERCENT,
				  percent_cell((double)cost, (double)counts[i]), "tracer");
	}
}

void put_part(const struct cost_table *costs, size_t part)
{
	const struct analysis *analysis = costs->analysis;

	put_costs(costs, analysis->parts[part], part_unknown(analysis, part), analysis->lacked);
}

void start_ranking(const struct cost_table *costs, char *title)
{
	table_title(costs->table, title);
	table_begin_limit(costs->table, costs->limit);
}

void add_total(const struct cost_table *costs, const uint64_t *counts, uint64_t missing)
{
	if (!costs->for_people || !costs->table->count)
		return;
	start_row(costs->table, "[total]", "total");
	put_costs(costs, counts, missing, costs->analysis->lacked);
}

void add_rest(const struct cost_table *costs)
{
	table_end_limit(costs->table);
	for (size_t part = PART_IRQ; part < PARTS; part++) {
		char *name = g_strdup_printf("[%s]", part_names[part]);

		start_row(costs->table, name, part_names[part]);
		put_part(costs, part);
		free(name);
	}
	add_total(costs, costs->analysis->totals, 0);
}

int compare_counts(const uint64_t *a, const uint64_t *b, size_t metric)
{
	return order(b[metric], a[metric]) ?: order(b[METRIC_TIME], a[METRIC_TIME]);
}

static int compare_threads(const void *a, const void *b, void *metric)
{
	const struct thread *first = *(void *const *)a, *second = *(void *const *)b;

	return compare_counts(first->own, second->own, *(size_t *)metric) ?:
		       order(first->serial, second->serial);
}

void rank_threads(GPtrArray *threads, const struct analysis *analysis, size_t metric)
{
	for (size_t i = 0; i < analysis->threads->len; i++) {
		if (thread_is_listed(analysis->threads->pdata[i]))
			g_ptr_array_add(threads, analysis->threads->pdata[i]);
	}
	g_ptr_array_sort_with_data(threads, compare_threads, &metric);
}

static int compare_elapsed(const void *a, const void *b)
{
	const struct group *first = *(void *const *)a, *second = *(void *const *)b;

	return order(second->kind == GROUP_SPAN, first->kind == GROUP_SPAN) ?:
		       order(first->kind, second->kind)			    ?:
		       order(second->elapsed, first->elapsed);
}

GPtrArray *groups_by_elapsed(const struct analysis *analysis)
{
	GPtrArray *groups = g_ptr_array_new();

	for (size_t i = 0; i < analysis->groups->len; i++) {
		struct group *group = analysis->groups->pdata[i];

		if (group->slowest_id && !group_is_interrupt(group))
			g_ptr_array_add(groups, group);
	}
	g_ptr_array_sort(groups, compare_elapsed);
	return groups;
}

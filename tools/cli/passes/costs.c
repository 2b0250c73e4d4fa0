// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>

#include <glib.h>

#include "passes/costs.h"
#include "util/order.h"

static int find_in_mode(const struct cost_table *costs, const char *counter, const char *mode)
{
	char *name = g_strdup_printf("%s%s", counter, mode);
	int metric = metric_find(&costs->analysis->facts.metrics, name);

	free(name);
	return metric;
}

static void add_ratio(struct cost_table *costs, const char *key, const char *above,
		      const char *below, bool percent)
{
	for (size_t i = 0; i < NR_METRIC_MODIFIERS; i++) {
		int first = find_in_mode(costs, above, metric_modifiers[i]);
		int second = find_in_mode(costs, below, metric_modifiers[i]);

		if (first >= 0 && second >= 0) {
			struct ratio *ratio = &costs->ratios[costs->ratio_count++];

			*ratio = (struct ratio){ "", (size_t)first, (size_t)second, percent };
			snprintf(ratio->key, sizeof(ratio->key), "%s%s", key, metric_modifiers[i]);
		}
	}
}

static void find_ratios(struct cost_table *costs)
{
	static const char *const misses[][3] = {
		{ "cache-miss-rate", "cache-misses", "cache-references" },
		{ "branch-miss-rate", "branch-misses", "branches" },
		{ "L1-dcache-miss-rate", "L1-dcache-load-misses", "L1-dcache-loads" },
		{ "L1-icache-miss-rate", "L1-icache-load-misses", "L1-icache-loads" },
		{ "LLC-miss-rate", "LLC-load-misses", "LLC-loads" },
		{ "dTLB-miss-rate", "dTLB-load-misses", "dTLB-loads" },
		{ "iTLB-miss-rate", "iTLB-load-misses", "iTLB-loads" },
		{ "frontend-stall-rate", "stalled-cycles-frontend", "cycles" },
		{ "backend-stall-rate", "stalled-cycles-backend", "cycles" },
	};

	_Static_assert(NR_METRIC_MODIFIERS * (1 + G_N_ELEMENTS(misses)) <= RATIOS_MAX,
		       "RATIOS_MAX is too low");
	add_ratio(costs, "IPC", "instructions", "cycles", false);
	for (size_t i = 0; i < G_N_ELEMENTS(misses); i++)
		add_ratio(costs, misses[i][0], misses[i][1], misses[i][2], true);
}

void cost_table_init(struct cost_table *costs, struct table *table,
		     const struct table_request *request, size_t metric)
{
	*costs = (struct cost_table){ .table = table,
				      .analysis = request->analysis,
				      .limit = request->limit,
				      .for_people = request->for_people,
				      .metric = metric,
				      .sort = request->analysis->facts.metrics.names[metric] };
	find_ratios(costs);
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

static void put_ratio(struct table *table, const struct ratio *ratio, const uint64_t *counts,
		      uint64_t missing, uint64_t lacked)
{
	uint64_t both = METRIC_BIT(ratio->above) | METRIC_BIT(ratio->below);
	double above = (double)counts[ratio->above] * (ratio->percent ? 100 : 1);
	/* A ratio means nothing unless both counters cover the same CPUs. */
	bool known = counts[ratio->below] && !(missing & both) &&
		     (!(lacked & both) || (lacked & both) == both);

	table_put(table, ratio->percent ? STYLE_PERCENT : STYLE_RATIO,
		  known ? real_cell(above / (double)counts[ratio->below]) : NO_CELL, "%s",
		  ratio->key);
}

void put_costs(const struct cost_table *costs, const uint64_t *counts, uint64_t missing,
	       uint64_t lacked)
{
	const struct analysis *analysis = costs->analysis;
	struct table *table = costs->table;
	size_t sort = costs->metric;

	missing |= never_counted(analysis, counts, lacked);
	put_counts(table, analysis, counts, missing);
	for (size_t i = 0; i < costs->ratio_count; i++)
		put_ratio(table, &costs->ratios[i], counts, missing, lacked);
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

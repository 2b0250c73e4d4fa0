// SPDX-License-Identifier: MIT
/* The table of the tracer's own estimated cost. */
#include <glib.h>

#include "analysis/functions.h"
#include "passes/tracer.h"

void put_probe_costs(const struct cost_table *costs, const struct group *function,
		     const uint64_t *counts, const uint64_t hits[PROBE_SIDES], uint64_t missing)
{
	const struct analysis *analysis = costs->analysis;

	for (size_t i = 0; i < analysis->width; i++) {
		uint64_t cost;
		bool known = function_tracer_cost(analysis, function, counts, hits, i, &cost);

		if (!(analysis->calibration.metrics & ~missing & METRIC_BIT(i)))
			continue;
		table_put(costs->table, metric_style(i) | SUMS | DETAIL,
			  known ? count_cell(cost) : NO_CELL, "%s.tracer",
			  analysis->facts.metrics.names[i]);
		if (i == costs->metric)
			table_put(costs->table, STYLE_PERCENT,
				  known ? percent_cell((double)cost, (double)counts[i]) : NO_CELL,
				  "tracer");
	}
}

/* These are for one call. The row's estimate has only what two plain events would cost. */
static void put_probes(struct table *table, const struct analysis *analysis, size_t metric)
{
	static const char *const keys[] = { "per-kretprobe", "per-uretprobe" };

	for (size_t kind = 0; kind < G_N_ELEMENTS(keys); kind++) {
		const struct probe_cost *probe = &analysis->calibration.probes[kind];

		if (probe->metrics & METRIC_BIT(metric))
			table_put(table, metric_style(metric),
				  count_cell(probe->sides[metric][PROBE_ENTRY] +
					     probe->sides[metric][PROBE_RETURN]),
				  "%s", keys[kind]);
	}
}

static void fill_tracer(struct table *table, const struct table_request *request)
{
	const struct analysis *analysis = request->analysis;

	table_title(table,
		    g_strdup("The tracer's own cost, estimated (it is part of every figure)"));
	for (size_t i = 0; i < analysis->width; i++) {
		uint64_t cost = calibration_cost(&analysis->calibration, analysis->totals, i);

		if (!(analysis->calibration.metrics & ~analysis->lacked & METRIC_BIT(i)))
			continue;
		start_row(table, analysis->facts.metrics.names[i], "counter");
		table_put(table, STYLE_RATIO, real_cell(analysis->calibration.per_event[i]),
			  "per-event");
		table_put(table, metric_style(i), count_cell(cost), "estimate");
		table_put(table, STYLE_PERCENT,
			  percent_cell((double)cost, (double)analysis->totals[i]), "share");
		put_probes(table, analysis, i);
	}
}

static const struct pass_table tables[] = {
	{ "tracer", fill_tracer, "calibration" },
	{},
};

const struct pass tracer_pass = {
	.tables = tables,
};

// SPDX-License-Identifier: MIT
/* The table of the tracer's own estimated cost. */
#include <glib.h>

#include "passes/costs.h"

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
	}
}

static const struct pass_table tables[] = {
	{ "tracer", fill_tracer, "calibration" },
	{},
};

const struct pass tracer_pass = {
	.tables = tables,
};

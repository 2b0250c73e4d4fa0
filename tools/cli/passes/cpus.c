// SPDX-License-Identifier: MIT
/* The table of each CPU's totals. */
#include <stdlib.h>

#include <glib.h>

#include "passes/costs.h"

static void fill_cpus(struct table *table, const struct table_request *request)
{
	struct cost_table costs;

	cost_table_init(&costs, table, request, request->analysis->sort);
	start_ranking(&costs, g_strdup("CPUs"));
	for (size_t i = 0; i < request->analysis->cpus->len; i++) {
		const struct cpu *cpu = request->analysis->cpus->pdata[i];
		char *name;

		if (!cpu || !cpu->started)
			continue;
		name = g_strdup_printf("CPU %zu", i);
		start_row(table, name, "cpu");
		table_put(table, STYLE_ID | DETAIL, count_cell(i), "cpu");
		put_costs(&costs, cpu->totals, 0, cpu->lacked);
		free(name);
	}
	table_end_limit(table);
}

static const struct pass_table tables[] = {
	{ "cpus", fill_cpus, NULL },
	{},
};

const struct pass cpus_pass = {
	.tables = tables,
};

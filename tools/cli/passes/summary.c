// SPDX-License-Identifier: MIT
/* The table of where all counts went: user code, system calls, interrupts, idle and so on. */
#include <glib.h>

#include "passes/costs.h"

static void fill_summary(struct table *table, const struct table_request *request)
{
	struct cost_table costs;

	cost_table_init(&costs, table, request, request->analysis->sort);
	table_title(table, g_strdup_printf("Summary (shares are of all %s)", costs.sort));
	for (size_t part = 0; part < PARTS; part++) {
		start_row(table, part_names[part], part_names[part]);
		put_part(&costs, part);
	}
	add_total(&costs, request->analysis->totals, 0);
}

static const struct pass_table tables[] = {
	{ "summary", fill_summary, NULL },
	{},
};

const struct pass summary_pass = {
	.tables = tables,
};

// SPDX-License-Identifier: MIT
/* The table of processes, each with the sum of its threads. */
#include <glib.h>

#include "passes/costs.h"
#include "util/order.h"

static int compare_processes(const void *a, const void *b, void *metric)
{
	const struct process *first = *(void *const *)a, *second = *(void *const *)b;

	return compare_counts(first->totals, second->totals, *(size_t *)metric) ?:
		       order(first->main->serial, second->main->serial);
}

static void fill_processes(struct table *table, const struct table_request *request)
{
	const struct analysis *analysis = request->analysis;
	GPtrArray *processes = g_ptr_array_new();
	struct cost_table costs;

	cost_table_init(&costs, table, request, request->analysis->sort);
	start_ranking(&costs, g_strdup_printf("Processes, by %s", costs.sort));
	for (size_t i = 0; i < analysis->processes->len; i++) {
		if (((struct process *)analysis->processes->pdata[i])->threads)
			g_ptr_array_add(processes, analysis->processes->pdata[i]);
	}
	g_ptr_array_sort_with_data(processes, compare_processes, (void *)&analysis->sort);
	for (size_t i = 0; i < processes->len; i++) {
		const struct process *process = processes->pdata[i];

		start_row(table, process->main->name, "process");
		table_put(table, STYLE_ID, id_cell(process->pid), "pid");
		table_put(table, STYLE_COUNT | SUMS, count_cell(process->threads), "threads");
		put_costs(&costs, process->totals, 0, process->lacked);
	}
	g_ptr_array_unref(processes);
	add_rest(&costs);
}

static const struct pass_table tables[] = {
	{ "processes", fill_processes, NULL },
	{},
};

const struct pass processes_pass = {
	.tables = tables,
};

// SPDX-License-Identifier: MIT
/* The table of cgroups, each with what threads counted while they were directly in it. */
#include <string.h>

#include <glib.h>

#include "passes/costs.h"

static int compare_cgroups(const void *a, const void *b, void *metric)
{
	const struct cgroup *first = *(void *const *)a, *second = *(void *const *)b;

	return compare_counts(first->totals, second->totals, *(size_t *)metric) ?:
		       strcmp(first->name, second->name);
}

static void fill_cgroups(struct table *table, const struct table_request *request)
{
	const struct analysis *analysis = request->analysis;
	struct cost_table costs;
	GPtrArray *cgroups;

	cost_table_init(&costs, table, request, analysis->sort);
	start_ranking(&costs,
		      g_strdup_printf("Cgroups, by %s (each without those below it)", costs.sort));
	if (!analysis->facts.has_cgroups)
		return;
	cgroups = g_ptr_array_new();
	for (size_t i = 0; i < analysis->cgroups->len; i++) {
		struct cgroup *cgroup = analysis->cgroups->pdata[i];

		if (cgroup->totals[METRIC_EVENTS] || cgroup->totals[METRIC_TIME])
			g_ptr_array_add(cgroups, cgroup);
	}
	g_ptr_array_sort_with_data(cgroups, compare_cgroups, (void *)&analysis->sort);
	for (size_t i = 0; i < cgroups->len; i++) {
		const struct cgroup *cgroup = cgroups->pdata[i];

		start_row(table, cgroup->name, "cgroup");
		table_put(table, STYLE_ID | DETAIL, cgroup->id ? count_cell(cgroup->id) : NO_CELL,
			  "id");
		put_costs(&costs, cgroup->totals, 0, cgroup->lacked);
	}
	g_ptr_array_unref(cgroups);
	add_rest(&costs);
}

static const struct pass_table tables[] = {
	{ "cgroups", fill_cgroups, CGROUP_NEEDS },
	{},
};

const struct pass cgroups_pass = {
	.tables = tables,
};

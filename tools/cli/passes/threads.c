// SPDX-License-Identifier: MIT
/* The table of threads. */
#include <glib.h>

#include "passes/costs.h"

/* The state is an array of each thread's context switches, by the thread's serial number. */
static void *create(struct analysis *analysis G_GNUC_UNUSED)
{
	return g_array_new(false, true, sizeof(uint64_t));
}

static uint64_t *switches_of(GArray *switches, const struct thread *thread)
{
	if (switches->len <= thread->serial)
		g_array_set_size(switches, thread->serial + 1);
	return &g_array_index(switches, uint64_t, thread->serial);
}

static void count_switch(void *switches, const struct state_change *change)
{
	if (change->from == THREAD_RUNNING && change->to != THREAD_UNKNOWN && change->step->chosen)
		++*switches_of(switches, change->thread);
}

static void destroy(void *switches)
{
	g_array_unref(switches);
}

static void add_thread(const struct cost_table *costs, const struct thread *thread,
		       uint64_t switches)
{
	const struct analysis *analysis = costs->analysis;
	struct table *table = costs->table;
	bool calls_unknown = !thread->has_call_events &&
			     thread->parts[PART_USER_OR_KERNEL][METRIC_EVENTS];
	uint64_t missing = never_counted(analysis, thread->own, thread->lacked);
	size_t sort = analysis->sort;
	bool is_split = thread->has_call_events && !(analysis->facts.at_switch & METRIC_BIT(sort));

	start_row(costs->table, thread->name, "thread");
	table_put(table, STYLE_ID, id_cell(thread->tid), "tid");
	table_put(table, STYLE_ID | DETAIL, id_cell(thread->process->pid), "pid");
	put_costs(costs, thread->own, 0, thread->lacked);
	table_put(table, STYLE_COUNT | SUMS, calls_unknown ? NO_CELL : count_cell(thread->calls),
		  "calls");
	table_put(table, STYLE_PERCENT,
		  is_split ? percent_cell((double)thread->parts[PART_CALL][sort],
					  (double)thread->own[sort]) :
			     NO_CELL,
		  "in-calls");
	table_put(table, STYLE_COUNT | SUMS | DETAIL, count_cell(switches), "switches");
	for (size_t i = 0; i < analysis->width; i++) {
		for (size_t part = 0; i != METRIC_EVENTS && part < THREAD_PARTS; part++)
			table_put(table, metric_style(i) | SUMS | DETAIL,
				  (missing | part_unknown(analysis, part)) & METRIC_BIT(i) ?
					  NO_CELL :
					  count_cell(thread->parts[part][i]),
				  "%s.%s", analysis->facts.metrics.names[i], part_names[part]);
	}
}

static void fill_threads(struct table *table, const struct table_request *request)
{
	GPtrArray *threads = g_ptr_array_new();
	struct cost_table costs;

	cost_table_init(&costs, table, request, request->analysis->sort);
	start_ranking(&costs, g_strdup_printf("Threads, by %s", costs.sort));
	rank_threads(threads, request->analysis, request->analysis->sort);
	for (size_t i = 0; i < threads->len; i++) {
		const struct thread *thread = threads->pdata[i];

		add_thread(&costs, thread, *switches_of(request->state, thread));
	}
	g_ptr_array_unref(threads);
	add_rest(&costs);
}

static const struct pass_table tables[] = {
	{ "threads", fill_threads, NULL },
	{},
};

const struct pass threads_pass = {
	.create = create,
	.on_state_change = count_switch,
	.destroy = destroy,
	.tables = tables,
};

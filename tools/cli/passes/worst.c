// SPDX-License-Identifier: MIT
/* The table of the costliest single calls, spans, functions and interrupts. */
#include <stdlib.h>

#include <glib.h>

#include "passes/costs.h"
#include "passes/tracer.h"
#include "passes/worst.h"

enum ranking_kind {
	RANKING_CALLS,
	RANKING_SPANS,
	RANKING_FUNCTIONS,
	RANKING_INTERRUPTS,
	RANKING_SLOW_SPANS, /* by elapsed time, whatever ranks the others; it is not in the table */
	RANKINGS
};

struct worst {
	const struct analysis *analysis;
	GPtrArray *rankings[RANKINGS]; /* of struct instance, the costliest first */
};

static void *create(struct analysis *analysis)
{
	struct worst *worst = g_new0(struct worst, 1);

	worst->analysis = analysis;
	for (size_t kind = 0; kind < RANKINGS; kind++)
		worst->rankings[kind] = g_ptr_array_new_with_free_func(free);
	return worst;
}

static uint64_t figure_of(const struct worst *worst, enum ranking_kind kind,
			  const struct instance *instance)
{
	return kind == RANKING_SLOW_SPANS ? instance->end - instance->begin :
					    instance_cost(worst->analysis, instance);
}

static bool is_costlier(const struct worst *worst, enum ranking_kind kind, const struct instance *a,
			const struct instance *b)
{
	uint64_t first = figure_of(worst, kind, a), second = figure_of(worst, kind, b);

	return first != second ? first > second : a->id < b->id;
}

static void insert(const struct worst *worst, enum ranking_kind kind,
		   const struct instance *instance)
{
	const struct analysis *analysis = worst->analysis;
	GPtrArray *ranking = worst->rankings[kind];
	size_t at = ranking->len;

	while (at && is_costlier(worst, kind, instance, ranking->pdata[at - 1]))
		at--;
	if (at >= analysis->options.worst)
		return;
	if (ranking->len == analysis->options.worst)
		g_ptr_array_remove_index(ranking, ranking->len - 1);
	g_ptr_array_insert(ranking, (int)at, instance_copy(analysis, instance));
}

static void rank(void *state, const struct instance *instance)
{
	const struct worst *worst = state;
	enum group_kind kind = instance->group->kind;

	if (instance_is_ranked(worst->analysis, instance))
		insert(worst,
		       kind == GROUP_CALL     ? RANKING_CALLS :
		       kind == GROUP_SPAN     ? RANKING_SPANS :
		       kind == GROUP_FUNCTION ? RANKING_FUNCTIONS :
						RANKING_INTERRUPTS,
		       instance);
	if (kind == GROUP_SPAN && instance->whole)
		insert(worst, RANKING_SLOW_SPANS, instance);
}

static void destroy(void *state)
{
	struct worst *worst = state;

	for (size_t kind = 0; kind < RANKINGS; kind++)
		g_ptr_array_unref(worst->rankings[kind]);
	free(worst);
}

static void add_instance(const struct cost_table *costs, const struct instance *instance)
{
	const struct thread *thread = thread_identity(instance->thread);
	const struct group *group = instance->group;
	struct table *table = costs->table;

	start_row(costs->table, group->name, group_kind_names[group->kind]);
	table_put(table, STYLE_ID, count_cell(instance->id), "instance");
	table_put(table, STYLE_TEXT, text_cell(thread->name), "thread");
	table_put(table, STYLE_ID, id_cell(thread->tid), "tid");
	table_put(table, STYLE_ID | DETAIL, count_cell(instance->cpu), "cpu");
	table_put(table, STYLE_INSTANT | DETAIL,
		  count_cell(instance->begin - costs->analysis->begin), "start");
	table_put(table, STYLE_TIME, count_cell(instance->end - instance->begin), "elapsed");
	table_put(table, STYLE_TIME | (costs->analysis->by_elapsed ? 0 : DETAIL),
		  costs->analysis->facts.has[EVENT_SWITCH] ?
			  count_cell(waiting_time(instance->waits)) :
			  NO_CELL,
		  "waiting");
	put_costs(costs, instance->counts, instance->missing | costs->analysis->facts.at_switch, 0);
	if (group->kind == GROUP_FUNCTION)
		put_probe_costs(costs, group, instance->counts, instance->probe_hits,
				instance->missing | costs->analysis->facts.at_switch);
	if (group->kind == GROUP_CALL || group->kind == GROUP_SPAN)
		table_put(table, STYLE_ID | DETAIL,
			  group->kind == GROUP_CALL ? number_cell(instance->value) :
						      count_cell((uint64_t)instance->value),
			  "value");
}

static void fill_worst(struct table *table, const struct table_request *request)
{
	struct cost_table costs;

	cost_table_init(&costs, table, request, request->analysis->instance_sort);
	table_title(
		table,
		g_strdup_printf(
			"The worst calls, spans%s and interrupts, by %s (tallytrace explain TRACE INSTANCE)",
			costs.analysis->facts.has[EVENT_FUNCTION_EXIT] ? ", functions" : "",
			instance_sort_name(request->analysis)));
	for (size_t kind = 0; kind <= RANKING_INTERRUPTS; kind++) {
		const GPtrArray *worst = ((struct worst *)request->state)->rankings[kind];

		for (size_t i = 0; i < worst->len; i++)
			add_instance(&costs, worst->pdata[i]);
	}
}

static const struct pass_table tables[] = {
	{ "worst", fill_worst, "whole call, span or interrupt" },
	{},
};

const struct pass worst_pass = {
	.create = create,
	.on_instance = rank,
	.destroy = destroy,
	.tables = tables,
};

static gboolean same_instance(const void *a, const void *b)
{
	const struct instance *first = a, *second = b;

	return first->id == second->id && first->group == second->group;
}

GPtrArray *instances_worth_a_look(const struct analysis *analysis, size_t each)
{
	static const enum ranking_kind kinds[] = { RANKING_SLOW_SPANS, RANKING_SPANS,
						   RANKING_FUNCTIONS, RANKING_CALLS };
	const struct worst *worst = analysis_pass_state(analysis, &worst_pass);
	GPtrArray *chosen = g_ptr_array_new();

	for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
		const GPtrArray *ranking = worst->rankings[kinds[kind]];

		for (size_t i = 0; i < ranking->len && i < each; i++) {
			if (!g_ptr_array_find_with_equal_func(chosen, ranking->pdata[i],
							      same_instance, NULL))
				g_ptr_array_add(chosen, ranking->pdata[i]);
		}
	}
	return chosen;
}

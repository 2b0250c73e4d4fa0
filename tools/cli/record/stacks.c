// SPDX-License-Identifier: MIT
#include <glib.h>

#include "record/stacks.h"

/* This is perf's default too. */
#define DEFAULT_STACK_SIZE 8192

static struct call_graph in_effect(const struct plan *plan, const struct call_graph *own)
{
	struct call_graph graph = { .method = own->method ?: plan->call_graph.method };

	if (graph.method == CALL_GRAPH_DWARF && plan->stack_kinds & TALLYTRACE_STACK_USER)
		graph.stack_size = own->stack_size		       ?:
					   plan->call_graph.stack_size ?:
									 DEFAULT_STACK_SIZE;
	return graph;
}

bool stacks_choose(struct tallytrace_channel *channel, const struct plan *plan,
		   const struct call_graph *own, unsigned int flags)
{
	struct call_graph graph = own ? in_effect(plan, own) : (struct call_graph){};

	/* Other processes' stacks could not be named, and a copy of one may hold their secrets. */
	flags |= plan->stack_kinds | TALLYTRACE_STACK_IF_FOLLOWED;
	tallytrace_channel_set_stacks(channel, call_graph_is_on(&graph) ? flags : 0,
				      graph.stack_size);
	return call_graph_is_on(&graph);
}

/* Returns the costliest method and the largest size that any event has. */
static struct call_graph greatest(const struct plan *plan)
{
	struct call_graph most = in_effect(plan, &plan->call_graph);
	size_t rules = plan->rules->len;

	for (size_t i = 0; i < rules + plan->samplers->len; i++) {
		struct call_graph graph = in_effect(
			plan,
			i < rules ?
				&((struct rule *)plan->rules->pdata[i])->call_graph :
				&((struct counter *)plan->samplers->pdata[i - rules])->call_graph);

		most.method = MAX(most.method, graph.method);
		most.stack_size = MAX(most.stack_size, graph.stack_size);
	}
	return most;
}

bool stacks_are_chosen(const struct plan *plan)
{
	struct call_graph most = greatest(plan);

	return call_graph_is_on(&most);
}

uint32_t stacks_largest_copy(const struct plan *plan)
{
	return greatest(plan).stack_size;
}

// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "record/plan.h"
#include "trace/locate.h"

#define DEFAULT_SNAPSHOTS 10

static void destroy_rule(void *item)
{
	struct rule *rule = item;

	tallytrace_filter_destroy(rule->filter);
	free(rule->what);
	free(rule->function);
	free(rule);
}

void plan_init(struct plan *plan)
{
	*plan = (struct plan){ .output = DEFAULT_TRACE,
			       .max_snapshots = DEFAULT_SNAPSHOTS,
			       .rules = g_ptr_array_new_with_free_func(destroy_rule),
			       .contexts = g_ptr_array_new_with_free_func(free),
			       .counters = counter_list_create(),
			       .samplers = counter_list_create(),
			       .notes = g_ptr_array_new_with_free_func(free),
			       .mode = "" };
}

void plan_clear(struct plan *plan)
{
	g_ptr_array_unref(plan->rules);
	g_ptr_array_unref(plan->contexts);
	g_ptr_array_unref(plan->counters);
	g_ptr_array_unref(plan->samplers);
	tallytrace_filter_destroy(plan->condition);
	g_ptr_array_unref(plan->notes);
	targets_clear(&plan->targets);
	free(plan->cpus);
}

bool plan_names_calls(const struct plan *plan)
{
	for (size_t i = 0; i < plan->rules->len; i++) {
		if (rule_is_syscall(plan->rules->pdata[i]))
			return true;
	}
	return false;
}

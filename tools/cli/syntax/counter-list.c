// SPDX-License-Identifier: MIT
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "machine/names.h"
#include "syntax/counter-list.h"
#include "util/message.h"

static void destroy_counter(void *item)
{
	struct counter *counter = item;

	free(counter->name);
	free(counter->spelling);
	free(counter);
}

GPtrArray *counter_list_create(void)
{
	return g_ptr_array_new_with_free_func(destroy_counter);
}

static bool same_event(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
	return !(a->type != b->type || a->config != b->config || a->config1 != b->config1 ||
		 a->config2 != b->config2);
}

struct counter *counter_list_add(GPtrArray *counters, const char *name)
{
	char *spelling = counter_require(name), field[TALLYTRACE_NAME_SIZE];
	struct counter *counter;

	if (!spelling)
		return NULL;
	if (tallytrace_counter_field(spelling, TALLYTRACE_VIEW_CPU, field, sizeof(field))) {
		complain("%s", tallytrace_error());
		free(spelling);
		return NULL;
	}
	for (size_t i = 0; i < counters->len; i++) {
		struct perf_event_attr known, added;

		counter = counters->pdata[i];
		if (strcmp(counter->field, field) != 0)
			continue;
		tallytrace_counter_describe(counter->spelling, &known, sizeof(known));
		tallytrace_counter_describe(spelling, &added, sizeof(added));
		free(spelling);
		if (same_event(&known, &added))
			return counter;
		complain("%s and %s differ, but both would be recorded as %s", counter->name, name,
			 field);
		return NULL;
	}
	counter = g_malloc0(sizeof(*counter));
	counter->name = g_strdup(name);
	counter->spelling = spelling;
	memcpy(counter->field, field, sizeof(field));
	g_ptr_array_add(counters, counter);
	return counter;
}

// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>
#include <tallytrace/counter-names.h>

#include "trace/metrics.h"
#include "util/message.h"
#include "util/suggest.h"

/* Returns the name that fields have for the counter, if @name is one of its aliases. */
static const char *resolve_alias(const char *name)
{
	/* The older field name perf_cpu_clock leaves only this once its prefix is cut off. */
	if (!strcmp(name, "clock"))
		return "cpu-clock";
	for (size_t i = 0; i < G_N_ELEMENTS(tallytrace_generic_counters); i++) {
		const struct tallytrace_generic_counter *counter = &tallytrace_generic_counters[i];

		for (size_t at = 1; at < G_N_ELEMENTS(counter->names); at++) {
			if (!g_strcmp0(counter->names[at], name))
				return counter->names[0];
		}
	}
	return name;
}

void metrics_init(struct metrics *metrics)
{
	metrics->names[METRIC_TIME] = g_strdup("time");
	metrics->names[METRIC_EVENTS] = g_strdup("events");
	metrics->count = METRIC_COUNTERS;
}

void metrics_clear(struct metrics *metrics)
{
	while (metrics->count)
		free(metrics->names[--metrics->count]);
}

const char *const metric_modifiers[NR_METRIC_MODIFIERS] = { "",	    ":u",  ":k",  ":G",
							    ":H",   ":GH", ":uG", ":uH",
							    ":uGH", ":kG", ":kH", ":kGH" };

/* Returns the modifiers that @name ends with. In @name, a hyphen stands for the colon. */
static const char *find_modifiers(const char *name)
{
	const char *hyphen = strrchr(name, '-');

	for (size_t i = 1; hyphen && hyphen > name && i < NR_METRIC_MODIFIERS; i++) {
		if (!strcmp(hyphen + 1, metric_modifiers[i] + 1))
			return metric_modifiers[i];
	}
	return "";
}

char *metric_name(const char *spelling)
{
	static const char *const prefixes[] = { "perf-cpu-", "perf-thread-", "perf-call-",
						"perf-" };
	char *copy = g_strdup(spelling);
	const char *name = copy, *modifiers;
	size_t length = strlen(copy);
	char *result;

	for (size_t i = 0; i < length; i++) {
		if (!isalnum((uint8_t)copy[i]))
			copy[i] = '-';
	}
	modifiers = find_modifiers(copy);
	length -= strlen(modifiers);
	while (length > 1 && copy[length - 1] == '-')
		length--;
	copy[length] = '\0';
	for (size_t i = 0; name == copy && i < G_N_ELEMENTS(prefixes); i++) {
		if (g_str_has_prefix(copy, prefixes[i]))
			name += strlen(prefixes[i]);
	}
	result = g_strconcat(resolve_alias(name), modifiers, NULL);
	free(copy);
	return result;
}

int metric_find(const struct metrics *metrics, const char *spelling)
{
	char *name = metric_name(spelling);
	int found = -1;

	for (size_t i = 0; found < 0 && i < metrics->count; i++) {
		if (!strcasecmp(metrics->names[i], name))
			found = (int)i;
	}
	free(name);
	return found;
}

int metric_require(const struct metrics *metrics, const char *spelling, const char *trace)
{
	const GPtrArray names = { .pdata = (void **)metrics->names, .len = metrics->count };
	int found = metric_find(metrics, spelling);

	if (found < 0) {
		char *hint = suggestion(spelling, &names);

		complain("%s has no counter called \"%s\"; %s", trace, spelling, hint);
		free(hint);
	}
	return found;
}

size_t metric_default(const struct metrics *metrics)
{
	static const char *const preferred[] = { "instructions", "instructions:u", "cycles",
						 "cycles:u" };

	for (size_t i = 0; i < G_N_ELEMENTS(preferred); i++) {
		int found = metric_find(metrics, preferred[i]);

		if (found >= 0)
			return (size_t)found;
	}
	return METRIC_TIME;
}

// SPDX-License-Identifier: MIT
#include <glib.h>

#include "passes/profile-values.h"
#include "util/message.h"
#include "util/text.h"

static const struct profile_value *value_at(const GArray *values, size_t index)
{
	return &g_array_index(values, struct profile_value, index);
}

static const struct profile_value *find(const GArray *values, const char *spelling)
{
	g_autofree char *wanted = metric_name(spelling);

	for (size_t i = 0; i < values->len; i++) {
		g_autofree char *name = metric_name(value_at(values, i)->name);

		if (!g_ascii_strcasecmp(name, wanted))
			return value_at(values, i);
	}
	return NULL;
}

static void add(GArray *values, const struct profile *profile, const char *name, int what)
{
	struct profile_value value = { profile, name, what };

	g_array_append_val(values, value);
}

GArray *profile_values(const struct analysis *analysis)
{
	GArray *values = g_array_new(false, false, sizeof(struct profile_value));
	const GPtrArray *profiles = profiles_of(analysis);
	const struct profile *first = profiles->len ? profiles->pdata[0] : NULL;

	for (size_t i = 0; i < profiles->len; i++) {
		const struct profile *profile = profiles->pdata[i];

		add(values, profile, profile->name, VALUE_PERIOD);
	}
	if (!first || first->kind != PROFILE_SAMPLES)
		return values;
	add(values, first, "samples", VALUE_SAMPLES);
	for (size_t i = 0; i < analysis->width; i++) {
		const char *name = analysis->facts.metrics.names[i];

		if (first->metrics & METRIC_BIT(i) && !find(values, name))
			add(values, first, name, (int)i);
	}
	return values;
}

static void complain_of_counter(const struct analysis *analysis, const GArray *values,
				const char *counter)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *list = NULL;

	for (size_t i = 0; i < values->len; i++)
		g_ptr_array_add(names, (void *)value_at(values, i)->name);
	list = join_texts(names, ", ");
	complain("the stacks of %s have no counter \"%s\"; they have %s", analysis->folder, counter,
		 list);
}

const struct profile_value *profile_value_choose(const struct analysis *analysis,
						 const GArray *values, const char *counter,
						 bool off_cpu)
{
	const struct profile_value *value = NULL;

	if (counter && values->len) {
		value = find(values, counter);
		if (!value)
			complain_of_counter(analysis, values, counter);
		return value;
	}
	for (size_t i = 0; !value && i < values->len; i++) {
		if ((value_at(values, i)->profile->kind == PROFILE_OFF_CPU) == off_cpu)
			value = value_at(values, i);
	}
	if (!value && values->len && !off_cpu)
		complain("%s has only the stacks of waits; give --off-cpu", analysis->folder);
	else if (!value)
		complain(
			"%s has no %s to export; tallytrace record takes them with --call-graph dwarf",
			analysis->folder, off_cpu ? "waits with stacks" : "samples or stacks");
	return value;
}

uint64_t profile_value_of(const struct profile_value *value, const struct profile_cost *cost)
{
	if (value->what >= 0)
		return cost->counts[value->what];
	return value->what == VALUE_PERIOD ? cost->period : cost->samples;
}

bool profile_value_is_time(const struct profile_value *value)
{
	g_autofree char *name = metric_name(value->name);

	return value->what == METRIC_TIME || value->profile->kind == PROFILE_OFF_CPU ||
	       g_str_has_prefix(name, "cpu-clock") || g_str_has_prefix(name, "task-clock");
}

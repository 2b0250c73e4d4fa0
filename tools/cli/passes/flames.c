// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "passes/costs.h"
#include "passes/flames.h"
#include "passes/profile.h"
#include "table/flame.h"

/* A trace can have hundreds of events with stacks, and each graph adds to the page's size. */
#define EVENT_FLAMES_MAX 8

/* The first measure is the period, and the profile's metrics follow in their order. */
static void add_measures(struct flame *flame, const struct analysis *analysis,
			 const struct profile *profile, uint64_t metrics)
{
	bool is_clock = profile->kind == PROFILE_SAMPLES && strstr(profile->name, "-clock");

	if (profile->kind == PROFILE_OFF_CPU)
		flame_add_measure(flame, "off-CPU time", STYLE_TIME);
	else
		flame_add_measure(flame, profile->name, is_clock ? STYLE_TIME : STYLE_COUNT);
	for (size_t i = 0; i < analysis->width; i++) {
		g_autofree char *name = NULL;

		if (!(metrics & METRIC_BIT(i)))
			continue;
		if (analysis->options.sort && i == analysis->sort)
			flame->selected = flame->measures->len;
		name = g_strdup_printf("%s, at samples of %s", analysis->facts.metrics.names[i],
				       profile->name);
		flame_add_measure(flame, name, metric_style(i));
	}
}

static void add_cost(struct flame_frame *frame, const struct profile_cost *cost, uint64_t metrics)
{
	double *value = frame->values;

	*value++ += (double)cost->period;
	for (size_t i = 0; i < METRICS_MAX; i++) {
		if (metrics & METRIC_BIT(i))
			*value++ += (double)cost->counts[i];
	}
}

static void add_stack(struct flame *flame, const struct profile_stack *entry, uint64_t metrics)
{
	struct flame_frame *frame = flame_callee(flame, flame_root(flame), entry->comm, "", false);

	add_cost(flame_root(flame), &entry->cost, metrics);
	add_cost(frame, &entry->cost, metrics);
	for (size_t at = entry->stack->depth; at--;) {
		const struct function *function = entry->stack->frames[at]->function;

		frame = flame_callee(flame, frame, function->name, function->object,
				     function->in_kernel);
		add_cost(frame, &entry->cost, metrics);
	}
}

static char *make_note(const struct profile *profile)
{
	if (profile->kind == PROFILE_OFF_CPU)
		return g_strdup(
			"This is the time that threads were blocked, by the stack at which they blocked.");
	if (profile->kind == PROFILE_EVENTS)
		return g_strdup("These are the numbers of events.");
	return g_strdup_printf(
		"These are estimates from samples (%" PRIu64 ").%s", profile->total.samples,
		profile->has_callers ? "" : " They have no stacks: record with --call-graph.");
}

static struct flame *make_flame(const struct analysis *analysis, const struct profile *profile)
{
	uint64_t metrics = profile->metrics & metrics_below(analysis->width) &
			   ~METRIC_BIT(METRIC_EVENTS);
	struct flame *flame = flame_create(profile->name,
					   1 + (size_t)__builtin_popcountll(metrics));

	flame->note = make_note(profile);
	add_measures(flame, analysis, profile, metrics);
	for (size_t i = 0; i < profile->stacks->len; i++)
		add_stack(flame, profile->stacks->pdata[i], metrics);
	return flame;
}

void add_flames(struct document *document, const struct analysis *analysis)
{
	const GPtrArray *profiles = profiles_of(analysis);
	size_t events = 0;

	for (size_t i = 0; i < profiles->len; i++) {
		const struct profile *profile = profiles->pdata[i];

		if (profile->kind != PROFILE_EVENTS || ++events <= EVENT_FLAMES_MAX)
			g_ptr_array_add(document->flames, make_flame(analysis, profile));
	}
	if (events > EVENT_FLAMES_MAX)
		document_note(document,
			      "Of the events with stacks, only the " G_STRINGIFY(
				      EVENT_FLAMES_MAX) " most frequent have a flame graph.");
}

// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "analysis/functions.h"
#include "analysis/instances.h"
#include "analysis/pass.h"
#include "analysis/states.h"
#include "analysis/wakeups.h"

const char *const group_kind_names[] = { "syscall", "irq", "softirq", "span", "function" };

static guint hash_group(const void *item)
{
	const struct group *group = item;

	return g_str_hash(group->name) + (guint)group->number;
}

static gboolean same_group(const void *a, const void *b)
{
	const struct group *first = a, *second = b;

	return first->kind == second->kind && first->number == second->number &&
	       !strcmp(first->name, second->name);
}

struct group *group_of(struct analysis *analysis, enum group_kind kind, const char *name,
		       int64_t number)
{
	struct group key = { .kind = kind, .name = (char *)name, .number = number };
	struct group *group = g_hash_table_lookup(analysis->group_index, &key);

	if (!group) {
		group = g_malloc0(sizeof(key) + analysis->width * sizeof(uint64_t));
		*group = key;
		group->name = g_strdup(name);
		group->purpose = interrupt_purpose(kind, name);
		if (analysis->options.percentiles)
			group->histograms = g_malloc0_n(analysis->width, sizeof(struct histogram));
		g_ptr_array_add(analysis->groups, group);
		g_hash_table_add(analysis->group_index, group);
	}
	return group;
}

static void free_instances(struct instance *innermost)
{
	for (struct instance *at = innermost, *outer; at; at = outer) {
		outer = at->outer;
		if (at->group->kind == GROUP_FUNCTION)
			free(at->inner);
		free(at);
	}
}

void instances_clear(struct thread *thread)
{
	for (const struct instance *at = thread->interrupt; at; at = at->outer)
		free_instances(at->functions.innermost);
	free_instances(thread->interrupt);
	free_instances(thread->call);
	free_instances(thread->span);
	free_instances(thread->functions.innermost);
}

void groups_init(struct analysis *analysis)
{
	analysis->groups = g_ptr_array_new_with_free_func(free);
	analysis->group_index = g_hash_table_new(hash_group, same_group);
}

void groups_clear(struct analysis *analysis)
{
	for (size_t i = 0; i < analysis->groups->len; i++) {
		struct group *group = analysis->groups->pdata[i];

		for (size_t metric = 0; group->histograms && metric < analysis->width; metric++)
			histogram_clear(&group->histograms[metric]);
		histogram_clear(&group->elapsed_histogram);
		free(group->histograms);
		free(group->name);
	}
	g_hash_table_unref(analysis->group_index);
	g_ptr_array_unref(analysis->groups);
}

static size_t instance_size(const struct analysis *analysis)
{
	return sizeof(struct instance) + analysis->width * sizeof(uint64_t);
}

struct instance *instance_copy(const struct analysis *analysis, const struct instance *instance)
{
	return g_memdup2(instance, instance_size(analysis));
}

struct instance *open_instance(struct analysis *analysis, struct thread *thread,
			       struct instance **innermost, struct group *group,
			       const uint64_t *base)
{
	struct instance *instance = g_malloc(instance_size(analysis));

	*instance = (struct instance){ .outer = *innermost,
				       .group = group,
				       .thread = thread,
				       .first_id = analysis->events,
				       .id = analysis->events,
				       .begin = analysis->now,
				       .cpu = thread->cpu->number,
				       .chosen = analysis->chosen };
	for (size_t i = 0; i < analysis->width; i++)
		instance->counts[i] = base ? base[i] : 0;
	memcpy(instance->waits, thread->waits, sizeof(instance->waits));
	group->count += instance->chosen;
	*innermost = instance;
	return instance;
}

static void note_worst(const struct analysis *analysis, const struct instance *instance)
{
	uint64_t cost = instance_cost(analysis, instance);
	struct group *group = instance->group;

	if (instance_is_ranked(analysis, instance) &&
	    (!group->worst_id || cost > group->worst_cost)) {
		group->worst_id = instance->id;
		group->worst_cost = cost;
	}
}

static void add_elapsed(const struct analysis *analysis, struct instance *instance)
{
	uint64_t elapsed = instance->end - instance->begin, waits[WAITS];
	struct group *group = instance->group;

	thread_waits_until(analysis, instance->thread, instance->end, waits);
	for (size_t i = 0; i < WAITS; i++)
		instance->waits[i] = waits[i] - instance->waits[i];
	/* With no sched_switch, nothing shows whether the thread ran between the two ends. */
	if (!analysis->facts.has[EVENT_SWITCH])
		instance->waits[WAIT_UNKNOWN] = elapsed;
	if (!instance->whole)
		return;
	if (group->kind != GROUP_FUNCTION) {
		group->elapsed += elapsed;
		counts_add(group->waits, instance->waits, WAITS);
	}
	if (analysis->options.percentiles)
		histogram_add(&group->elapsed_histogram, elapsed);
	if (!group->slowest_id || elapsed > group->slowest_elapsed) {
		group->slowest_id = instance->id;
		group->slowest_elapsed = elapsed;
		group->slowest_waiting = waiting_time(instance->waits);
	}
}

/* Leaves in @counts what the instance itself has counted, and returns whether there is any. */
static bool take_counts(const struct analysis *analysis, struct instance *instance)
{
	const struct thread *thread = instance->thread;
	struct group *group = instance->group;
	const uint64_t *now = group->kind == GROUP_FUNCTION && instance->host ?
				      instance->host->counts :
				      thread->own;
	uint64_t probes_faults = group->kind == GROUP_FUNCTION && instance->first_hit ?
					 analysis->fault_counters :
					 0;

	for (size_t i = 0; i < analysis->width; i++) {
		if (!group_is_interrupt(group))
			instance->counts[i] = now[i] - instance->counts[i];
		if (probes_faults & METRIC_BIT(i) && instance->counts[i])
			instance->counts[i]--;
		if (analysis->facts.at_switch & METRIC_BIT(i))
			instance->counts[i] = 0;
		else if (!instance->whole ||
			 (thread->invalid_at && thread->invalid_at[i] > instance->id))
			instance->missing |= METRIC_BIT(i);
		else if (group->histograms)
			histogram_add(&group->histograms[i], instance->counts[i]);
	}
	return instance->counts[METRIC_TIME] || instance->counts[METRIC_EVENTS];
}

void close_instance(struct analysis *analysis, struct instance **link, bool ended)
{
	struct instance *instance = *link;
	const struct thread *thread = instance->thread;
	struct group *group = instance->group;
	bool has_counts;

	*link = instance->outer;
	instance->last_id = analysis->events;
	instance->end = ended || thread->cpu ? analysis->now : thread->left_at;
	/* One that a narrowing has cut into is partial, like one that lost events have. */
	instance->whole = ended && instance->chosen && thread->left_out_at <= instance->id;
	has_counts = take_counts(analysis, instance);
	instance->partial = !instance->whole || thread->cut_at > instance->id;
	group->partial += instance->partial && instance->chosen;
	add_elapsed(analysis, instance);
	/* A call's counts have already reached its group, in assign_to_part(). */
	if (group->kind == GROUP_FUNCTION)
		function_add_up(analysis, instance, ended);
	else if (group->kind != GROUP_CALL)
		counts_add(group->totals, instance->counts, analysis->width);
	if (instance->chosen || has_counts) {
		group->lacked |= instance->missing & thread->lacked;
		note_worst(analysis, instance);
		passes_on_instance(analysis, instance);
	}
	free(instance);
}

// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "analysis/instances.h"

const char *const group_kind_names[] = { "syscall", "irq", "softirq", "span" };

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
		if (analysis->options.percentiles)
			group->histograms = g_malloc0_n(analysis->width, sizeof(struct histogram));
		g_ptr_array_add(analysis->groups, group);
		g_hash_table_add(analysis->group_index, group);
	}
	return group;
}

void instances_clear(struct thread *thread)
{
	struct instance *lists[] = { thread->call, thread->interrupt, thread->span };

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
		for (struct instance *at = lists[i], *outer; at; at = outer) {
			outer = at->outer;
			free(at);
		}
	}
}

void groups_init(struct analysis *analysis)
{
	analysis->groups = g_ptr_array_new_with_free_func(free);
	analysis->group_index = g_hash_table_new(hash_group, same_group);
	for (size_t i = 0; i < RANKINGS; i++)
		analysis->worst[i] = g_ptr_array_new_with_free_func(free);
}

void groups_clear(struct analysis *analysis)
{
	for (size_t i = 0; i < analysis->groups->len; i++) {
		struct group *group = analysis->groups->pdata[i];

		for (size_t metric = 0; group->histograms && metric < analysis->width; metric++)
			histogram_clear(&group->histograms[metric]);
		free(group->histograms);
		free(group->name);
	}
	for (size_t i = 0; i < RANKINGS; i++)
		g_ptr_array_unref(analysis->worst[i]);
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
				       .cpu = thread->cpu->number };
	for (size_t i = 0; i < analysis->width; i++)
		instance->counts[i] = base ? base[i] : 0;
	group->count++;
	*innermost = instance;
	return instance;
}

static bool is_dearer(const struct instance *a, const struct instance *b, size_t metric)
{
	return a->counts[metric] != b->counts[metric] ? a->counts[metric] > b->counts[metric] :
							a->id < b->id;
}

/* Takes the instance, and keeps it if it is among the dearest of its kind. */
static void rank(struct analysis *analysis, struct instance *instance)
{
	struct group *group = instance->group;
	GPtrArray *worst = analysis->worst[group->kind == GROUP_CALL ? RANKING_CALLS :
					   group->kind == GROUP_SPAN ? RANKING_SPANS :
								       RANKING_INTERRUPTS];
	size_t metric = analysis->instance_sort, at = worst->len;
	bool ranks = analysis->options.worst && !(instance->missing & METRIC_BIT(metric)) &&
		     group != analysis->tracer_calls;

	if (ranks && (!group->worst_id || instance->counts[metric] > group->worst_cost)) {
		group->worst_id = instance->id;
		group->worst_cost = instance->counts[metric];
	}
	while (ranks && at && is_dearer(instance, worst->pdata[at - 1], metric))
		at--;
	if (!ranks || at >= analysis->options.worst) {
		free(instance);
		return;
	}
	if (worst->len == analysis->options.worst)
		g_ptr_array_remove_index(worst, worst->len - 1);
	g_ptr_array_insert(worst, (int)at, instance);
}

void close_instance(struct analysis *analysis, struct instance **link, bool whole)
{
	struct instance *instance = *link;
	const struct thread *thread = instance->thread;
	struct group *group = instance->group;
	bool of_thread = group->kind == GROUP_CALL || group->kind == GROUP_SPAN;

	*link = instance->outer;
	instance->last_id = analysis->events;
	instance->end = whole || thread->cpu ? analysis->now : thread->left_at;
	for (size_t i = 0; i < analysis->width; i++) {
		if (of_thread)
			instance->counts[i] = thread->own[i] - instance->counts[i];
		if (analysis->facts.at_switch & METRIC_BIT(i))
			instance->counts[i] = 0;
		else if (!whole || (thread->spoiled_at && thread->spoiled_at[i] > instance->id))
			instance->missing |= METRIC_BIT(i);
		else if (group->histograms)
			histogram_add(&group->histograms[i], instance->counts[i]);
	}
	/* A call's counts reach its group when its thread is settled. */
	if (group->kind != GROUP_CALL)
		counts_add(group->totals, instance->counts, analysis->width);
	instance->partial = !whole || thread->cut_at > instance->id;
	group->partial += instance->partial;
	group->lacked |= instance->missing & thread->lacked;
	group->elapsed += whole ? instance->end - instance->begin : 0;
	if (analysis->options.on_instance)
		analysis->options.on_instance(analysis->options.observer, instance);
	rank(analysis, instance);
}

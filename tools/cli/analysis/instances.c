// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "analysis/instances.h"

/* Beginnings with no end must not use up memory. */
#define INTERRUPTS_MAX 16
#define SPANS_MAX      256

/* The number of the one softirq that has changed its name. */
#define IRQ_POLL 5

const char *const group_kind_names[] = { "syscall", "irq", "softirq", "span" };

static const char *const softirq_names[] = { "HI",	 "TIMER",   "NET_TX", "NET_RX",	 "BLOCK",
					     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };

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

static struct group *group_of(struct analysis *analysis, enum group_kind kind, const char *name,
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

/* Puts a new instance at *@innermost. @base is its thread's counts, or NULL for an interrupt. */
static struct instance *open_instance(struct analysis *analysis, struct thread *thread,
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

/* Takes the instance at *@link out of its list. */
static void close_instance(struct analysis *analysis, struct instance **link, bool whole)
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

/* How much of a thread's own count has been sorted into its parts. */
static uint64_t settled(const struct thread *thread, size_t metric)
{
	return thread->parts[PART_USER][metric] + thread->parts[PART_CALL][metric] +
	       thread->parts[PART_UNSPLIT][metric];
}

/*
 * What a thread counts is sorted into its parts only at its next call event, since only that shows
 * whether it was in a call.
 */
static void settle(const struct analysis *analysis, struct thread *thread, enum part part,
		   struct group *call)
{
	thread->unsettled_id = 0;
	for (size_t i = 0; i < analysis->width; i++) {
		uint64_t count = thread->own[i] - settled(thread, i);

		if (analysis->facts.at_switch & METRIC_BIT(i)) {
			thread->parts[PART_UNSPLIT][i] += count;
			continue;
		}
		thread->parts[part][i] += count;
		if (call)
			call->totals[i] += count;
	}
}

static struct group *call_group(struct analysis *analysis, const struct event *event)
{
	struct event_type *type = event->type;
	char name[32];

	if (type->slots[CALL_NUMBER] >= 0) {
		snprintf(name, sizeof(name), "syscall_%" PRId64, event_number(event, CALL_NUMBER));
		return group_of(analysis, GROUP_CALL, name, 0);
	}
	if (!type->user)
		type->user = group_of(analysis, GROUP_CALL, type->subject ?: "[unknown]", 0);
	return type->user;
}

/* The kernel forgets the number of these calls, so their exit has another name or is not traced. */
static bool loses_number(const struct instance *call)
{
	return strstr(call->group->name, "sigreturn") || strstr(call->group->name, "execve");
}

bool never_returns(const struct instance *call)
{
	const char *name = call->group->name;

	name += !g_str_has_prefix(name, "compat_") ? 0 : strlen("compat_");
	return !strcmp(name, "exit") || !strcmp(name, "exit_group");
}

/* The open call has ended unseen, as when a filter took its exit. */
static void miss_exit(struct analysis *analysis, struct thread *thread)
{
	thread->call->group->misses_exits = true;
	settle(analysis, thread, PART_UNSPLIT, NULL);
	close_instance(analysis, &thread->call, false);
}

void call_enter(struct analysis *analysis, struct thread *thread, const struct event *event)
{
	interrupts_cut(analysis, thread, true);
	if (thread->call && !loses_number(thread->call))
		miss_exit(analysis, thread);
	else
		settle(analysis, thread, PART_USER, NULL);
	if (thread->call)
		close_instance(analysis, &thread->call, false);
	open_instance(analysis, thread, &thread->call, call_group(analysis, event), thread->own);
	thread->has_call_events = true;
	thread->in_user = false;
	thread->marked = false;
	thread->last_call = NULL;
	thread->cut_call = NULL;
	thread->calls++;
}

static bool is_write(const struct group *call)
{
	return strstr(call->name, "write");
}

static struct group *tracer_group(struct analysis *analysis)
{
	if (!analysis->tracer_calls)
		analysis->tracer_calls = group_of(analysis, GROUP_CALL, "[tracer]", 0);
	return analysis->tracer_calls;
}

void call_mark(struct analysis *analysis, struct thread *thread)
{
	struct instance *call = thread->call;

	thread->marked = true;
	if (!call || !is_write(call->group))
		return;
	call->group->count--;
	call->group = tracer_group(analysis);
	call->group->count++;
	thread->calls--;
}

/* Before LTTng 2.6, an exit does not tell which call it ends. */
static bool is_nameless(const struct event *event)
{
	return !event->type->subject && event->type->slots[CALL_NUMBER] < 0;
}

/* A child starts with an exit from its parent's call, and makes no call by that. */
static bool is_childs_return(const struct thread *thread, const struct group *group,
			     const struct event *event)
{
	if (thread->has_call_events || event_number(event, CALL_RESULT))
		return false;
	return is_nameless(event) ? thread->forked :
				    strstr(group->name, "clone") || strstr(group->name, "fork");
}

/* What the thread has counted since it came into view was in this call. */
static void close_unseen_call(struct analysis *analysis, struct thread *thread, struct group *group,
			      const struct event *event)
{
	struct instance *call = open_instance(analysis, thread, &thread->call, group, NULL);

	for (size_t i = 0; i < analysis->width; i++)
		call->counts[i] = settled(thread, i);
	/* The caller has counted it, or its entry did. */
	group->count--;
	group->partial--;
	call->no_entry = true;
	call->resumed = thread->cut_call == group;
	call->first_id = thread->unsettled_id;
	call->begin = thread->unsettled_at;
	call->value = event_number(event, CALL_RESULT);
	settle(analysis, thread, PART_CALL, group);
	close_instance(analysis, &thread->call, false);
}

static void exit_without_entry(struct analysis *analysis, struct thread *thread,
			       struct group *group, const struct event *event)
{
	bool filtered = thread->call || thread->in_user || !analysis->facts.has[EVENT_CALL_ENTRY];
	bool counted = thread->cut_call == group;
	/* The exit from sigreturn has the number -1, even where its entry was not asked for. */
	bool is_call = !is_childs_return(thread, group, event) &&
		       event_number(event, CALL_NUMBER) >= 0;

	if (thread->call)
		miss_exit(analysis, thread);
	if (is_call && !counted) {
		group->count++;
		group->no_entry++;
		group->partial++;
		thread->calls += group != analysis->tracer_calls;
		analysis->stray_exits += filtered;
	}
	if (is_call && !filtered)
		close_unseen_call(analysis, thread, group, event);
	else
		settle(analysis, thread, filtered ? PART_UNSPLIT : PART_CALL,
		       filtered ? NULL : group);
}

void call_exit(struct analysis *analysis, struct thread *thread, const struct event *event)
{
	struct group *group = call_group(analysis, event);
	struct instance *call = thread->call;

	interrupts_cut(analysis, thread, true);
	if (is_nameless(event) && (call || thread->cut_call))
		group = call ? call->group : thread->cut_call;
	else if (thread->marked && is_write(group))
		group = tracer_group(analysis);
	if (call && (call->group == group || loses_number(call))) {
		call->value = event_number(event, CALL_RESULT);
		settle(analysis, thread, PART_CALL, call->group);
		close_instance(analysis, &thread->call, true);
	} else {
		exit_without_entry(analysis, thread, group, event);
	}
	thread->has_call_events = true;
	thread->in_user = true;
	thread->marked = false;
	thread->last_call = NULL;
	thread->cut_call = NULL;
}

void call_die(struct analysis *analysis, struct thread *thread)
{
	if (!thread->call)
		return;
	if (!never_returns(thread->call)) {
		miss_exit(analysis, thread);
		return;
	}
	thread->last_call = thread->call->group;
	settle(analysis, thread, PART_CALL, thread->last_call);
	close_instance(analysis, &thread->call, true);
}

static enum group_kind interrupt_kind(const struct event *event)
{
	return event->kind >= EVENT_SOFTIRQ_ENTRY ? GROUP_SOFTIRQ : GROUP_IRQ;
}

void interrupts_cut(struct analysis *analysis, struct thread *thread, bool all)
{
	while (thread->interrupt && (all || thread->interrupt->group->kind == GROUP_IRQ)) {
		close_instance(analysis, &thread->interrupt, false);
		thread->interrupts--;
	}
}

void interrupt_enter(struct analysis *analysis, struct thread *thread, const struct event *event)
{
	int64_t number = event_number(event, IRQ_NUMBER);
	enum group_kind kind = interrupt_kind(event);
	const char *name = event->type->subject ?: event_text(event, IRQ_NAME);

	if (kind == GROUP_SOFTIRQ && number == IRQ_POLL &&
	    analysis->facts.kernel_version < LINUX_VERSION(4, 5))
		name = "BLOCK_IOPOLL";
	else if (kind == GROUP_SOFTIRQ)
		name = (uint64_t)number < G_N_ELEMENTS(softirq_names) ? softirq_names[number] :
									"softirq";
	/* A softirq never runs inside another interrupt, nor an interrupt inside itself. */
	if (kind == GROUP_SOFTIRQ || thread->interrupts == INTERRUPTS_MAX)
		interrupts_cut(analysis, thread, true);
	else if (interrupt_matches(thread, event))
		interrupts_cut(analysis, thread, false);
	open_instance(analysis, thread, &thread->interrupt, group_of(analysis, kind, name, number),
		      NULL);
	thread->interrupts++;
}

static bool is_ended_by(const struct instance *interrupt, const struct event *event)
{
	return interrupt->group->kind == interrupt_kind(event) &&
	       interrupt->group->number == event_number(event, IRQ_NUMBER);
}

bool interrupt_matches(const struct thread *thread, const struct event *event)
{
	return thread->interrupt && is_ended_by(thread->interrupt, event);
}

void interrupt_exit(struct analysis *analysis, struct thread *thread, const struct event *event)
{
	const struct instance *ended = thread->interrupt;
	bool last = false;

	while (ended && !is_ended_by(ended, event))
		ended = ended->outer;
	while (ended && !last) {
		last = thread->interrupt == ended;
		close_instance(analysis, &thread->interrupt, last);
		thread->interrupts--;
	}
}

static void close_span(struct analysis *analysis, struct thread *thread, struct instance **link,
		       bool whole)
{
	close_instance(analysis, link, whole);
	thread->spans--;
}

void span_begin(struct analysis *analysis, struct thread *thread, const struct event *event)
{
	struct group *group = group_of(analysis, GROUP_SPAN, event_text(event, MARK_NAME), 0);
	struct instance **oldest = &thread->span;

	if (thread->spans == SPANS_MAX) {
		while ((*oldest)->outer)
			oldest = &(*oldest)->outer;
		close_span(analysis, thread, oldest, false);
	}
	open_instance(analysis, thread, &thread->span, group, thread->own)->value =
		event_number(event, MARK_VALUE);
	thread->spans++;
}

void span_end(struct analysis *analysis, struct thread *thread, const struct event *event)
{
	const char *name = event_text(event, MARK_NAME);
	struct instance **link = &thread->span;

	while (*link && strcmp((*link)->group->name, name) != 0)
		link = &(*link)->outer;
	if (*link)
		close_span(analysis, thread, link, true);
	else
		analysis->stray_span_ends++;
}

void instances_cut(struct analysis *analysis, struct thread *thread)
{
	struct group *call = thread->call ? thread->call->group : thread->last_call;

	interrupts_cut(analysis, thread, true);
	/* With no exit to be expected, its absence does not show that the call went on. */
	if (thread->call && !never_returns(thread->call) &&
	    (call->misses_exits || !analysis->facts.has[EVENT_CALL_EXIT]))
		miss_exit(analysis, thread);
	else
		settle(analysis, thread, call ? PART_CALL : PART_USER, call);
	if (thread->call) {
		thread->cut_call = call;
		close_instance(analysis, &thread->call, false);
	}
	while (thread->span)
		close_span(analysis, thread, &thread->span, false);
	thread->in_user = false;
}

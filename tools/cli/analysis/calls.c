// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <glib.h>

#include "analysis/calls.h"
#include "analysis/instances.h"
#include "analysis/interrupts.h"

/* Returns how much of a thread's own count has been assigned to one of its parts. */
static uint64_t assigned_count(const struct thread *thread, size_t metric)
{
	return thread->parts[PART_USER][metric] + thread->parts[PART_CALL][metric] +
	       thread->parts[PART_USER_OR_KERNEL][metric];
}

/*
 * Assigns to @part, and to @call, all that the thread has counted since its last call event. That
 * has to wait for the next call event, because only this shows whether the thread was in a call.
 */
static void assign_to_part(const struct analysis *analysis, struct thread *thread, enum part part,
			   struct group *call)
{
	thread->unassigned_id = 0;
	for (size_t i = 0; i < analysis->width; i++) {
		uint64_t count = thread->own[i] - assigned_count(thread, i);

		if (analysis->facts.at_switch & METRIC_BIT(i)) {
			thread->parts[PART_USER_OR_KERNEL][i] += count;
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

/*
 * Closes a call that has ended with no exit event, as when a filter dropped that. Nothing shows
 * when it ended, so the counts since its entry may be user or kernel code.
 */
static void miss_exit(struct analysis *analysis, struct thread *thread)
{
	thread->call->group->misses_exits = true;
	assign_to_part(analysis, thread, PART_USER_OR_KERNEL, NULL);
	close_instance(analysis, &thread->call, false);
}

void call_enter(struct analysis *analysis, struct thread *thread, const struct event *event)
{
	interrupts_cut(analysis, thread, true);
	if (thread->call && !loses_number(thread->call))
		miss_exit(analysis, thread);
	else
		assign_to_part(analysis, thread, PART_USER, NULL);
	if (thread->call)
		close_instance(analysis, &thread->call, false);
	open_instance(analysis, thread, &thread->call, call_group(analysis, event), thread->own);
	thread->has_call_events = true;
	thread->in_user = false;
	thread->marked = false;
	thread->last_call = NULL;
	thread->cut_call = NULL;
	thread->calls += analysis->chosen;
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
	call->group->count -= call->chosen;
	call->group = tracer_group(analysis);
	call->group->count += call->chosen;
	thread->calls -= call->chosen;
}

/* Before LTTng 2.6, an exit does not tell which call it ends. */
static bool is_nameless(const struct event *event)
{
	return !event->type->subject && event->type->slots[CALL_NUMBER] < 0;
}

/* A new child's first event is the exit from its parent's clone(), which is no call of its own. */
static bool is_childs_return(const struct thread *thread, const struct group *group,
			     const struct event *event)
{
	if (thread->has_call_events || event_number(event, CALL_RESULT))
		return false;
	return is_nameless(event) ? thread->forked :
				    strstr(group->name, "clone") || strstr(group->name, "fork");
}

/*
 * Handles an exit whose entry came before the thread was first seen. All that the thread has
 * counted since then was in this call.
 */
static void close_unseen_call(struct analysis *analysis, struct thread *thread, struct group *group,
			      const struct event *event)
{
	struct instance *call = open_instance(analysis, thread, &thread->call, group, NULL);

	for (size_t i = 0; i < analysis->width; i++)
		call->counts[i] = assigned_count(thread, i);
	/* Undo what opening and closing add: the caller, or the call's entry, has counted it. */
	group->count -= call->chosen;
	group->partial -= call->chosen;
	call->no_entry = true;
	call->resumed = thread->cut_call == group;
	call->first_id = thread->unassigned_id;
	call->begin = thread->unassigned_at;
	call->value = event_number(event, CALL_RESULT);
	assign_to_part(analysis, thread, PART_CALL, group);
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
	if (is_call && !counted && analysis->chosen) {
		group->count++;
		group->no_entry++;
		group->partial++;
		thread->calls += group != analysis->tracer_calls;
		analysis->stray_exits += filtered;
	}
	if (is_call && !filtered)
		close_unseen_call(analysis, thread, group, event);
	else
		assign_to_part(analysis, thread, filtered ? PART_USER_OR_KERNEL : PART_CALL,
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
		assign_to_part(analysis, thread, PART_CALL, call->group);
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
	assign_to_part(analysis, thread, PART_CALL, thread->last_call);
	close_instance(analysis, &thread->call, true);
}

void call_cut(struct analysis *analysis, struct thread *thread)
{
	struct group *call = thread->call ? thread->call->group : thread->last_call;

	/*
	 * If this call's exits are never traced, the lack of one does not show that it still ran.
	 */
	if (thread->call && !never_returns(thread->call) &&
	    (call->misses_exits || !analysis->facts.has[EVENT_CALL_EXIT]))
		miss_exit(analysis, thread);
	else
		assign_to_part(analysis, thread, call ? PART_CALL : PART_USER, call);
	if (thread->call) {
		thread->cut_call = call;
		close_instance(analysis, &thread->call, false);
	}
	thread->in_user = false;
}

// SPDX-License-Identifier: MIT
/*
 * A return belongs to the latest entry of its function with the same stack pointer. Calls that
 * began after that one stay open, since they may be on another stack, as a coroutine's are. Those
 * that longjmp() has left never return, and so are never charged.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "analysis/functions.h"
#include "analysis/instances.h"
#include "util/message.h"

/* Without a limit, calls that never return would use up the memory. */
#define OPEN_MAX 1024
/* At that limit, so many calls are compared with the earlier ones. */
#define LATEST_CALLS 16

/* What calls of one function have added to its group. */
struct function_sums {
	uint64_t elapsed;
	uint64_t waits[WAITS];
	uint64_t probe_hits[PROBE_SIDES];
	uint64_t counts[];
};

/* A function that runs in an interrupt is measured by that interrupt's counts. */
static struct open_functions *open_in(struct thread *thread)
{
	return thread->interrupt ? &thread->interrupt->functions : &thread->functions;
}

/* A trace from lttng has no side files, so its functions go by the names of their events. */
static struct group *find_group(struct analysis *analysis, const char *event, const char *name)
{
	struct probe_event probe;
	struct group *group;

	side_files_probe(&analysis->side, event, &probe);
	group = group_of(analysis, GROUP_FUNCTION, probe.function ?: name,
			 g_str_hash(probe.path ?: ""));
	group->object = probe.function ? probe.path ?: "[kernel]" : NULL;
	group->in_program = probe.path;
	return group;
}

static struct group *function_group(struct analysis *analysis, const struct event *event)
{
	struct event_type *type = event->type;

	type->user = type->user ?: find_group(analysis, type->name, type->subject);
	return type->user;
}

void functions_init(struct analysis *analysis)
{
	GPtrArray *events = side_files_probe_events(&analysis->side);
	struct probe_event probe;

	for (size_t i = 0; i < events->len; i++) {
		if (side_files_probe(&analysis->side, events->pdata[i], &probe) &&
		    probe.role == ROLE_EXIT)
			find_group(analysis, events->pdata[i], NULL);
	}
	g_ptr_array_unref(events);
}

/* Returns the link, from @link on, to a call of @group at @sp. It points to NULL if there is none. */
static struct instance **find_call(struct instance **link, const struct group *group, int64_t sp)
{
	while (*link && ((*link)->group != group || (*link)->value != sp))
		link = &(*link)->outer;
	return link;
}

static void close_call(struct analysis *analysis, struct open_functions *open,
		       struct instance **link, bool returned)
{
	for (size_t side = 0; side < PROBE_SIDES; side++)
		(*link)->probe_hits[side] = open->hits[side] - (*link)->probe_hits[side];
	analysis->unreturned_calls += !returned && (*link)->chosen;
	open->count--;
	close_instance(analysis, link, returned);
}

/* A call at the place of a later one has been left, as by longjmp(). It goes before the oldest. */
static struct instance **find_spare_call(struct open_functions *open)
{
	struct instance **link = &open->innermost;

	for (unsigned int depth = 0; (*link)->outer; link = &(*link)->outer, depth++) {
		struct instance **same = depth < LATEST_CALLS ?
						 find_call(&(*link)->outer, (*link)->group,
							   (*link)->value) :
						 NULL;

		if (same && *same)
			return same;
	}
	return link;
}

void function_enter(struct analysis *analysis, struct thread *thread, const struct event *event)
{
	struct group *group = function_group(analysis, event);
	struct open_functions *open = open_in(thread);
	struct instance *call;

	if (open->count == OPEN_MAX)
		close_call(analysis, open, find_spare_call(open), false);
	open->hits[PROBE_ENTRY] += analysis->chosen;
	open->count++;
	call = open_instance(analysis, thread, &open->innermost, group,
			     thread->interrupt ? thread->interrupt->counts : thread->own);
	call->first_hit = event_number(event, FUNCTION_FIRST);
	call->host = thread->interrupt;
	call->value = event_number(event, FUNCTION_SP);
	memcpy(call->probe_hits, open->hits, sizeof(open->hits));
}

void function_exit(struct analysis *analysis, struct thread *thread, const struct event *event)
{
	struct group *group = function_group(analysis, event);
	struct open_functions *open = open_in(thread);
	struct instance **link = find_call(&open->innermost, group,
					   event_number(event, FUNCTION_SP));

	open->hits[PROBE_RETURN] += analysis->chosen;
	if (*link)
		close_call(analysis, open, link, true);
	else
		analysis->stray_returns += analysis->chosen;
}

void functions_cut(struct analysis *analysis, struct open_functions *open)
{
	while (open->innermost)
		close_call(analysis, open, &open->innermost, false);
}

/* The counts are unsigned, so that a @sign of -1 subtracts. */
static void add_times(uint64_t *to, const uint64_t *counts, size_t width, uint64_t sign)
{
	for (size_t i = 0; i < width; i++)
		to[i] += sign * counts[i];
}

static void add_sums(const struct analysis *analysis, struct function_sums *to,
		     const struct function_sums *sums)
{
	to->elapsed += sums->elapsed;
	counts_add(to->waits, sums->waits, WAITS);
	counts_add(to->probe_hits, sums->probe_hits, PROBE_SIDES);
	counts_add(to->counts, sums->counts, analysis->width);
}

static void add_to_group(const struct analysis *analysis, struct group *group,
			 const struct function_sums *sums, uint64_t sign)
{
	group->elapsed += sign * sums->elapsed;
	add_times(group->waits, sums->waits, WAITS, sign);
	add_times(group->probe_hits, sums->probe_hits, PROBE_SIDES, sign);
	add_times(group->totals, sums->counts, analysis->width, sign);
}

static struct function_sums *new_sums(const struct analysis *analysis)
{
	return g_malloc0(sizeof(struct function_sums) + analysis->width * sizeof(uint64_t));
}

/* A call that has returned includes those inside it, so its figures take the place of theirs. */
static void replace_sums(const struct analysis *analysis, const struct instance *call,
			 struct function_sums *sums)
{
	add_to_group(analysis, call->group, sums, UINT64_MAX);
	if (call->whole) {
		sums->elapsed = call->end - call->begin;
		memcpy(sums->waits, call->waits, sizeof(sums->waits));
	}
	memcpy(sums->probe_hits, call->probe_hits, sizeof(sums->probe_hits));
	memcpy(sums->counts, call->counts, analysis->width * sizeof(uint64_t));
	add_to_group(analysis, call->group, sums, 1);
}

void function_add_up(const struct analysis *analysis, struct instance *call, bool returned)
{
	struct function_sums *sums = g_steal_pointer(&call->inner) ?: new_sums(analysis);
	struct instance *outer = call->outer;

	if (returned)
		replace_sums(analysis, call, sums);
	while (outer && outer->group != call->group)
		outer = outer->outer;
	if (outer && !outer->inner)
		outer->inner = g_steal_pointer(&sums);
	else if (outer)
		add_sums(analysis, outer->inner, sums);
	free(sums);
}

bool function_tracer_cost(const struct analysis *analysis, const struct group *group,
			  const uint64_t *counts, const uint64_t hits[PROBE_SIDES], size_t metric,
			  uint64_t *cost)
{
	const struct calibration *calibration = &analysis->calibration;
	const struct probe_cost *probe = &calibration->probes[group->in_program];

	*cost = calibration_probed_cost(calibration, probe, counts, hits, metric);
	return probe->metrics & calibration->metrics & METRIC_BIT(metric);
}

void note_functions(struct analysis *analysis)
{
	if (analysis->unreturned_calls)
		add_note(
			analysis->notes,
			"Calls of probed functions have no return in the trace (%" PRIu64
			"), as after longjmp(), an exception, exit() or lost events. They count as partial, and their cost is in no row of functions.",
			analysis->unreturned_calls);
	if (analysis->stray_returns)
		add_note(analysis->notes,
			 "Returns of probed functions with no entry were left out (%" PRIu64 ").",
			 analysis->stray_returns);
}

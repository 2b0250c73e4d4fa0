// SPDX-License-Identifier: MIT
/* Applies a selection to each step. */
#include <inttypes.h>
#include <string.h>

#include <glib.h>

#include "analysis/narrowing.h"
#include "analysis/selection.h"
#include "util/message.h"

const char *narrowing_text(const struct analysis *analysis)
{
	return analysis->options.selection ? analysis->options.selection->text : NULL;
}

bool thread_is_chosen(const struct analysis *analysis, const struct thread *thread)
{
	const struct selection *selection = analysis->options.selection;

	/* The trace may have grown since the first reading. */
	return !selection || !selection->threads ||
	       (thread->serial < selection->threads->len &&
		selection->threads->data[thread->serial]);
}

bool cpu_is_chosen(const struct analysis *analysis, const struct cpu *cpu)
{
	const struct selection *selection = analysis->options.selection;

	return !selection || !selection->cpus || (cpu && cpus_have(selection->cpus, cpu->number));
}

static bool cgroup_is_chosen(const struct analysis *analysis, const struct cgroup *cgroup)
{
	const struct selection *selection = analysis->options.selection;

	return !selection || !selection->cgroups ||
	       (cgroup && g_hash_table_contains(selection->cgroups, GUINT_TO_POINTER(cgroup->id)));
}

static const GArray *windows_of(const struct analysis *analysis)
{
	return analysis->options.selection ? analysis->options.selection->windows : NULL;
}

uint64_t chosen_time(const struct analysis *analysis, uint64_t since, uint64_t until)
{
	const GArray *windows = windows_of(analysis);
	uint64_t time = windows ? 0 : until - since;

	for (size_t i = 0; windows && i < windows->len; i++) {
		const struct window *window = &g_array_index(windows, struct window, i);

		if (window->from < until && window->to > since)
			time += MIN(until, window->to) - MAX(since, window->from);
	}
	return time;
}

bool cut_to_chosen_time(const struct analysis *analysis, uint64_t *since, uint64_t *until)
{
	const GArray *windows = windows_of(analysis);
	uint64_t first = UINT64_MAX, last = 0;

	for (size_t i = 0; windows && i < windows->len; i++) {
		const struct window *window = &g_array_index(windows, struct window, i);

		if (window->from > *until || window->last < *since)
			continue;
		first = MIN(first, MAX(*since, window->from));
		last = MIN(*until, window->to);
	}
	if (first <= last) {
		*since = first;
		*until = last;
	}
	return !windows || first <= last;
}

static bool now_is_chosen(const struct analysis *analysis)
{
	const GArray *windows = windows_of(analysis);

	for (size_t i = 0; windows && i < windows->len; i++) {
		const struct window *window = &g_array_index(windows, struct window, i);

		if (window->from <= analysis->now && analysis->now <= window->last)
			return true;
	}
	return !windows;
}

uint64_t chosen_state_time(const struct analysis *analysis, const struct thread *thread,
			   const struct cpu *cpu, uint64_t since, uint64_t until)
{
	if (!thread_is_chosen(analysis, thread) || !cgroup_is_chosen(analysis, thread->cgroup) ||
	    !cpu_is_chosen(analysis, cpu		 ?:
					     thread->cpu ?:
							   thread->queue))
		return 0;
	return chosen_time(analysis, since, until);
}

/*
 * Time can be cut at the edge of a window. Counters cannot, so they go with the event that ends
 * their step. Windows that fill a trace then add up to it exactly.
 */
void narrow_step(struct analysis *analysis, struct step *step)
{
	uint64_t whole = step->counts[METRIC_TIME], time = 0;
	bool here;

	analysis->chosen = true;
	if (!analysis->options.selection)
		return;
	/* Counts whose owner is not known may be a chosen thread's, so they stay in the report. */
	here = cpu_is_chosen(analysis, step->cpu) &&
	       (!step->thread || (thread_is_chosen(analysis, step->thread) &&
				  cgroup_is_chosen(analysis, step->cgroup)));
	analysis->chosen = here && now_is_chosen(analysis);
	if (here)
		time = chosen_time(analysis, analysis->now - whole, analysis->now);
	if (!analysis->chosen)
		memset(step->counts, 0, analysis->width * sizeof(*step->counts));
	step->counts[METRIC_TIME] = time;
	if (step->thread && (!analysis->chosen || time != whole))
		step->thread->left_out_at = step->id;
}

void narrow_uncounted_event(struct analysis *analysis, const struct cpu *cpu)
{
	const struct thread *thread = cpu->current;

	analysis->chosen = cpu_is_chosen(analysis, cpu) && now_is_chosen(analysis) &&
			   (!thread || (thread_is_chosen(analysis, thread) &&
					cgroup_is_chosen(analysis, thread->cgroup)));
}

void note_narrowing(struct analysis *analysis)
{
	const GArray *windows = windows_of(analysis);
	GString *times;

	if (!analysis->options.selection)
		return;
	times = g_string_new(NULL);
	for (size_t i = 0; windows && i < windows->len; i++) {
		const struct window *window = &g_array_index(windows, struct window, i);

		g_string_append_printf(
			times, "%s %.6f to %.6f s", i ? " and" : ", from",
			(double)(MAX(window->from, analysis->begin) - analysis->begin) / 1e9,
			(double)(MIN(window->to, analysis->now) - analysis->begin) / 1e9);
	}
	add_note(analysis->notes,
		 "Narrowed by %s to %" PRIu64 " of the trace's %" PRIu64 " events%s%s.",
		 narrowing_text(analysis), analysis->chosen_events, analysis->events, times->str,
		 windows ? " after its start" : "");
	g_string_free(times, true);
}

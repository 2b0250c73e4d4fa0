// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include <glib.h>

#include "analysis/stacks.h"
#include "passes/costs.h"
#include "passes/wait-stacks.h"
#include "util/order.h"
#include "util/status.h"

struct wait {
	uint64_t switch_id, begin, time;
	const struct thread *thread, *waker;
	enum wake_cause cause;
	const struct call_stack *stack;
};

struct search {
	const struct analysis *analysis;
	struct stacks *stacks;
	GArray *waits; /* by their switches, while the trace is read */
	size_t next;
	size_t first_note; /* the notes from here on are about stacks and symbols */
};

static struct wait *wait_at(const GArray *waits, size_t index)
{
	return &g_array_index(waits, struct wait, index);
}

static void add_wait(const struct path_piece *piece, void *waits)
{
	struct wait wait = { .switch_id = piece->switch_id,
			     .begin = piece->begin,
			     .time = piece->end - piece->begin,
			     .thread = piece->thread,
			     .waker = piece->waker,
			     .cause = piece->cause };

	if (piece->state == THREAD_BLOCKED && piece->switch_id)
		g_array_append_val(waits, wait);
}

static int compare_switches(const void *a, const void *b)
{
	return order(((const struct wait *)a)->switch_id, ((const struct wait *)b)->switch_id);
}

static int compare_times(const void *a, const void *b)
{
	return order(((const struct wait *)b)->time, ((const struct wait *)a)->time);
}

static void on_event(void *state, const struct event *event)
{
	struct search *search = state;

	while (search->next < search->waits->len &&
	       wait_at(search->waits, search->next)->switch_id == search->analysis->events)
		wait_at(search->waits, search->next++)->stack = stack_of_event(search->stacks,
									       event);
}

static void finish(void *state)
{
	struct search *search = state;

	search->first_note = search->analysis->notes->len;
}

static void fill(struct table *table, const struct explained_path *path, const GArray *waits)
{
	table_begin_limit(table, path->limit);
	for (size_t i = 0; i < waits->len; i++) {
		const struct wait *wait = wait_at(waits, i);

		if (!wait->stack)
			continue;
		table_row(table);
		table_put(table, STYLE_TEXT, text_cell(wait->thread->name), "name");
		table_put(table, STYLE_ID, id_cell(wait->thread->tid), "tid");
		table_put(table, STYLE_TIME | SIGNED,
			  count_cell(wait->begin - path->instance->begin), "at");
		table_put(table, STYLE_TIME, count_cell(wait->time), "blocked");
		table_put(table, STYLE_TEXT,
			  text_cell(wait->waker ? wait->waker->name : cause_names[wait->cause]),
			  "by");
		stack_put(table, wait->stack);
	}
	table_end_limit(table);
}

void show_wait_stacks(struct document *document, struct table *table,
		      const struct explained_path *path)
{
	static const struct pass pass = { .on_event = on_event, .finish = finish };
	g_autoptr(GArray) waits = g_array_new(false, false, sizeof(struct wait));
	struct analysis_options options = { .symfs = path->analysis->options.symfs };
	struct search search = { .waits = waits };
	struct analysis *analysis;

	if (path->analysis->facts.has_switch_stacks)
		critical_path_walk(path->paths, 0, add_wait, waits);
	if (!waits->len)
		return;
	g_array_sort(waits, compare_switches);
	options.last_event = wait_at(waits, waits->len - 1)->switch_id;
	analysis = analysis_open(path->analysis->folder, &options);
	if (analysis) {
		analysis_add_pass(analysis, &pass, &search);
		search.analysis = analysis;
		search.stacks = stacks_of(analysis);
	}
	/* The trace has changed since the first reading. */
	if (!analysis || !analysis_run(analysis))
		exit(STATUS_ERROR);
	g_array_sort(waits, compare_times);
	fill(table, path, waits);
	for (size_t i = search.first_note; i < analysis->notes->len; i++)
		document_note(document, analysis->notes->pdata[i]);
	analysis_destroy(analysis);
}

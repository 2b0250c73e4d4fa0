// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include <glib.h>

#include "analysis/wakeups.h"
#include "passes/costs.h"
#include "passes/path-summary.h"
#include "passes/path-tables.h"
#include "util/text.h"

static const char *const state_names[] = {
	[THREAD_UNKNOWN] = "unknown",	  [THREAD_RUNNING] = "running",
	[THREAD_PREEMPTED] = "preempted", [THREAD_BLOCKED] = "blocked",
	[THREAD_WOKEN] = "runnable",
};

static void put_activity(struct table *table, const struct path_activity *activity)
{
	const struct thread *thread = activity->thread, *behind = activity->behind;
	const char *cause = activity->state == THREAD_BLOCKED ? cause_names[activity->cause] : NULL;
	const char *by = behind		     ? behind->name :
			 activity->interrupt ? activity->interrupt->name :
					       cause;

	table_put(table, STYLE_TEXT, text_cell(thread ? thread->name : "[others]"), "name");
	table_put(table, STYLE_ID, thread ? id_cell(thread->tid) : NO_CELL, "tid");
	table_put(table, STYLE_TEXT, thread ? text_cell(state_names[activity->state]) : NO_CELL,
		  "state");
	table_put(table, STYLE_TEXT, by ? text_cell(by) : NO_CELL, "by");
	table_put(table, STYLE_ID | DETAIL, behind ? id_cell(behind->tid) : NO_CELL, "by-tid");
	table_put(table, STYLE_TEXT | DETAIL, cause ? text_cell(cause) : NO_CELL, "cause");
}

static void put_partial(struct table *table, uint64_t pieces)
{
	table_put(table, STYLE_COUNT | SUMS, pieces ? count_cell(pieces) : NO_CELL, "partial");
}

/* An instance that the trace cuts off had a further piece, of which even the length is unknown. */
static void add_cut(struct table *table, const struct instance *instance)
{
	const struct path_activity unknown = { .thread = thread_identity(instance->thread) };

	table_row(table);
	put_activity(table, &unknown);
}

static void fill_sums(const struct explained_path *path, const GPtrArray *sums)
{
	uint64_t elapsed = path->instance->end - path->instance->begin;
	struct table *table = path->sums;

	table_begin_limit(table, path->limit);
	for (size_t i = 0; i < sums->len; i++) {
		const struct path_sum *sum = sums->pdata[i];
		const struct thread *via = sum->depth > 1 ? sum->activity.via : NULL;

		table_row(table);
		put_activity(table, &sum->activity);
		table_put(table, STYLE_TEXT, via ? text_cell(via->name) : NO_CELL, "via");
		table_put(table, STYLE_COUNT | SUMS, count_cell(sum->pieces), "times");
		table_put(table, STYLE_PERCENT | SUMS,
			  percent_cell((double)sum->counts[METRIC_TIME], (double)elapsed), "share");
		put_counts(table, path->analysis, sum->counts, sum->missing);
		put_partial(table, sum->partial);
	}
	table_end_limit(table);
	if (!path->instance->whole)
		add_cut(table, path->instance);
}

static void add_piece(const struct path_piece *piece, void *context)
{
	const struct explained_path *path = context;
	const struct path_activity activity = piece_activity(piece);
	bool has_cpu = piece->state == THREAD_RUNNING || piece->behind;
	struct table *table = path->pieces;

	if (piece->waker)
		return;
	table_row(table);
	table_put(table, STYLE_TIME | SIGNED, count_cell(piece->begin - path->instance->begin),
		  "at");
	table_put(table, STYLE_ID, count_cell(piece->depth), "depth");
	put_activity(table, &activity);
	table_put(table, STYLE_ID, has_cpu ? count_cell(piece->cpu) : NO_CELL, "cpu");
	put_counts(table, path->analysis, piece->counts, piece->missing);
	put_partial(table, piece->partial);
}

static void fill_pieces(struct table *table, void *context)
{
	const struct explained_path *path = context;
	const struct instance *instance = path->instance;

	if (instance->no_entry)
		add_cut(table, instance);
	table_begin_limit(table, path->limit);
	critical_path_walk(path->paths, 0, add_piece, context);
	table_end_limit(table);
	if (!instance->whole && !instance->no_entry)
		add_cut(table, instance);
}

static bool has_vague_piece(const GPtrArray *sums)
{
	for (size_t i = 0; i < sums->len; i++) {
		const struct path_activity *activity =
			&((struct path_sum *)sums->pdata[i])->activity;

		if (activity->state == THREAD_BLOCKED &&
		    (activity->cause == CAUSE_UNKNOWN || activity->cause == CAUSE_INTERRUPT))
			return true;
	}
	return false;
}

void show_path(struct document *document, const struct explained_path *path)
{
	GPtrArray *sums = path_summarize(path->paths, 0, path->analysis->width);
	g_autofree char *answer = path_answer(sums, path->instance);
	g_autofree char *lack = wakeups_lack(path->analysis);

	document->title = printable(answer);
	table_put(&document->facts, STYLE_TEXT, text_cell(answer), "answer");
	if (lack && has_vague_piece(sums))
		document_note(document, lack);
	fill_sums(path, sums);
	g_ptr_array_unref(sums);
	table_fill(path->pieces, fill_pieces, path, sizeof(*path));
}

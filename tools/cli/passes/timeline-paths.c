// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include <glib.h>

#include "passes/path-summary.h"
#include "passes/timeline-paths.h"
#include "table/cell.h"
#include "util/text.h"

/* Of a path with more pieces, only those with at least this part of its time are drawn. */
#define PIECES_MAX 1000

struct walk {
	const struct labelled_timeline *labelled;
	struct timeline_path *path;
	uint64_t shortest;
};

struct label *label_of(const struct labelled_timeline *labelled, const void *key, const char *name)
{
	struct label *label = g_hash_table_lookup(labelled->labels, key);

	if (!label) {
		label = timeline_label(labelled->timeline, name, 0);
		g_hash_table_insert(labelled->labels, (void *)key, label);
	}
	return label;
}

struct label *thread_label(const struct labelled_timeline *labelled, const struct thread *thread)
{
	struct label *label = label_of(labelled, thread, thread->name);

	label->tid = MAX(thread->tid, 0);
	return label;
}

enum slice_kind state_kind(enum thread_state state)
{
	static const enum slice_kind kinds[] = {
		[THREAD_UNKNOWN] = SLICE_UNKNOWN,     [THREAD_RUNNING] = SLICE_RUNNING,
		[THREAD_PREEMPTED] = SLICE_PREEMPTED, [THREAD_BLOCKED] = SLICE_BLOCKED,
		[THREAD_WOKEN] = SLICE_RUNNABLE,      [THREAD_DEAD] = SLICE_UNKNOWN,
	};

	return kinds[state];
}

/* Only a piece in which some thread ran has counts. */
static char *counts_text(const struct analysis *analysis, const struct path_piece *piece)
{
	GString *text = g_string_new(NULL);
	bool ran = piece->state == THREAD_RUNNING || piece->behind;

	for (size_t i = METRIC_COUNTERS; ran && i < analysis->width; i++) {
		struct cell cell = count_cell(piece->counts[i]);
		char *count;

		if (piece->missing & METRIC_BIT(i))
			continue;
		cell.style = STYLE_COUNT;
		count = cell_text(&cell);
		g_string_append_printf(text, "%s%s %s",
				       text->len      ? ", " :
				       piece->partial ? "at least " :
							"",
				       count, analysis->facts.metrics.names[i]);
		free(count);
	}
	return g_string_free(text, false);
}

static void add_piece(const struct path_piece *piece, void *context)
{
	const struct walk *walk = context;
	const struct analysis *first = walk->labelled->first;
	struct path_activity activity = piece_activity(piece);
	struct path_slice slice = { .begin = piece->begin - first->begin,
				    .end = piece->end - first->begin,
				    .kind = state_kind(piece->state) };
	char *words;

	if (piece->waker)
		return;
	if (piece->end - piece->begin < walk->shortest) {
		walk->path->left_out++;
		return;
	}
	words = activity_text(&activity);
	slice.thread = thread_label(walk->labelled, piece->thread);
	slice.activity = printable(words);
	slice.counts = counts_text(first, piece);
	g_array_append_val(walk->path->slices, slice);
	free(words);
}

void add_timeline_path(const struct labelled_timeline *labelled, struct critical_paths *paths,
		       size_t index, const struct instance *instance)
{
	const struct analysis *first = labelled->first;
	struct timeline_path *path = timeline_path(labelled->timeline);
	GPtrArray *sums = path_summarize(paths, index, first->width);
	char *answer = path_answer(sums, instance);
	struct walk walk = { labelled, path, 0 };
	uint64_t pieces = 0;

	path->name = label_of(labelled, instance->group, instance->group->name);
	path->thread = thread_label(labelled, thread_identity(instance->thread));
	path->instance = instance->id;
	path->begin = instance->begin - first->begin;
	path->end = instance->end - first->begin;
	path->answer = printable(answer);
	for (size_t i = 0; i < sums->len; i++)
		pieces += ((const struct path_sum *)sums->pdata[i])->pieces;
	if (pieces > PIECES_MAX)
		walk.shortest = (path->end - path->begin) / PIECES_MAX + 1;
	critical_path_walk(paths, index, add_piece, &walk);
	g_ptr_array_unref(sums);
	free(answer);
}

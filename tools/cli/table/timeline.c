// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "table/timeline.h"
#include "util/text.h"

/* Merging goes on until this many are left, so that it is not needed again at once. */
#define SLICES_AFTER_MERGING (SLICES_MAX / 4 * 3)

static void destroy_lane(void *item)
{
	struct lane *lane = item;

	for (size_t row = 0; row < LANE_ROWS; row++)
		g_array_unref(lane->rows[row]);
	free(lane);
}

static void clear_path_slice(void *item)
{
	struct path_slice *slice = item;

	free(slice->activity);
	free(slice->counts);
}

static void destroy_path(void *item)
{
	struct timeline_path *path = item;

	g_array_unref(path->slices);
	free(path->answer);
	free(path);
}

struct timeline *timeline_create(uint64_t begin, uint64_t end)
{
	struct timeline *timeline = g_new0(struct timeline, 1);

	timeline->begin = begin;
	timeline->end = end;
	timeline->labels = g_ptr_array_new_with_free_func(free);
	timeline->lanes = g_ptr_array_new_with_free_func(destroy_lane);
	timeline->paths = g_ptr_array_new_with_free_func(destroy_path);
	timeline->notes = g_ptr_array_new_with_free_func(free);
	return timeline;
}

void timeline_destroy(struct timeline *timeline)
{
	if (!timeline)
		return;
	g_ptr_array_unref(timeline->notes);
	g_ptr_array_unref(timeline->paths);
	g_ptr_array_unref(timeline->lanes);
	g_ptr_array_unref(timeline->labels);
	free(timeline);
}

struct label *timeline_label(struct timeline *timeline, const char *name, int32_t tid)
{
	char *safe = printable(name);
	struct label *label = g_malloc(sizeof(*label) + strlen(safe) + 1);

	label->tid = tid;
	label->lane = NO_LANE;
	stpcpy(label->name, safe);
	free(safe);
	g_ptr_array_add(timeline->labels, label);
	return label;
}

struct lane *timeline_lane(struct timeline *timeline, struct label *label, int32_t cpu)
{
	struct lane *lane = g_new0(struct lane, 1);

	lane->label = label;
	lane->cpu = cpu;
	for (size_t row = 0; row < LANE_ROWS; row++)
		lane->rows[row] = g_array_new(false, false, sizeof(struct slice));
	label->lane = (int32_t)timeline->lanes->len;
	g_ptr_array_add(timeline->lanes, lane);
	return lane;
}

struct timeline_path *timeline_path(struct timeline *timeline)
{
	struct timeline_path *path = g_new0(struct timeline_path, 1);

	path->slices = g_array_new(false, false, sizeof(struct path_slice));
	g_array_set_clear_func(path->slices, clear_path_slice);
	g_ptr_array_add(timeline->paths, path);
	return path;
}

static struct slice *last_of(const GArray *slices)
{
	return slices->len ? &g_array_index(slices, struct slice, slices->len - 1) : NULL;
}

uint64_t lane_row_end(const struct lane *lane, size_t row)
{
	const struct slice *last = last_of(lane->rows[row]);

	return last ? last->end : 0;
}

static struct slice as_merged(struct timeline *timeline, const struct slice *slice, size_t row)
{
	bool busy = row != ROW_STATES || slice->kind == SLICE_RUNNING;

	if (slice->kind == SLICE_MERGED)
		return *slice;
	timeline->merged++;
	return (struct slice){ .begin = slice->begin,
			       .end = slice->end,
			       .label = row == ROW_STATES ? NULL : slice->label,
			       .parts = 1,
			       .busy = busy ? slice->end - slice->begin : 0,
			       .cpu = NO_SLICE_CPU,
			       .kind = SLICE_MERGED };
}

/* Merges @next into @last if they fit into the grain together, and tells whether it did. */
static bool merge(struct timeline *timeline, struct slice *last, const struct slice *next,
		  size_t row)
{
	struct slice added;

	if (!last || !timeline->grain || last->spared || next->spared ||
	    next->end - last->begin > timeline->grain)
		return false;
	*last = as_merged(timeline, last, row);
	added = as_merged(timeline, next, row);
	last->end = added.end;
	last->parts += added.parts;
	last->busy += added.busy;
	if (last->label != added.label)
		last->label = NULL;
	return true;
}

static void merge_row(struct timeline *timeline, struct lane *lane, size_t row)
{
	struct slice *slices = (struct slice *)lane->rows[row]->data;
	size_t count = lane->rows[row]->len, kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (!merge(timeline, kept ? &slices[kept - 1] : NULL, &slices[i], row))
			slices[kept++] = slices[i];
	}
	timeline->slices -= count - kept;
	g_array_set_size(lane->rows[row], kept);
}

static void coarsen(struct timeline *timeline)
{
	uint64_t duration = timeline->end - timeline->begin;

	while (timeline->slices > SLICES_AFTER_MERGING && timeline->grain < duration) {
		/* The first grain is far finer than one row of evenly spread slices would need. */
		timeline->grain = timeline->grain ? 2 * timeline->grain :
						    duration / SLICES_MAX / 64 + 1;
		for (size_t i = 0; i < timeline->lanes->len; i++) {
			for (size_t row = 0; row < LANE_ROWS; row++)
				merge_row(timeline, timeline->lanes->pdata[i], row);
		}
	}
}

void timeline_add(struct timeline *timeline, struct lane *lane, size_t row, struct slice slice)
{
	slice.begin = MAX(slice.begin, lane_row_end(lane, row));
	if (slice.end < slice.begin || merge(timeline, last_of(lane->rows[row]), &slice, row))
		return;
	g_array_append_val(lane->rows[row], slice);
	if (++timeline->slices > SLICES_MAX)
		coarsen(timeline);
}

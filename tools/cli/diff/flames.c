// SPDX-License-Identifier: MIT
/*
 * The comparison has a graph for each of the first run's profiles. For each measure, a frame there
 * holds one value of each run. The root's is NAN where a run lacks the measure.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "diff/flames.h"
#include "table/flame.h"
#include "util/text.h"

static size_t runs_of(const struct comparison *comparison)
{
	return comparison->runs[BEFORE] + comparison->runs[AFTER];
}

static const struct flame_measure *measure_at(const struct flame *flame, size_t index)
{
	return &g_array_index(flame->measures, struct flame_measure, index);
}

static void copy_measure(struct flame *to, const struct flame *from, size_t index)
{
	char *name = from_printable(measure_at(from, index)->name);

	if (index == from->selected)
		to->selected = to->measures->len;
	flame_add_measure(to, name, measure_at(from, index)->style);
	free(name);
}

/* Returns, for each frame of @from in its order, the same frame of @to. To be freed. */
static struct flame_frame **match_frames(struct flame *to, const struct flame *from)
{
	struct flame_frame **matches = g_new(struct flame_frame *, from->frames->len);

	for (size_t i = 0; i < from->frames->len; i++) {
		struct flame_frame *frame = from->frames->pdata[i];

		frame->place = i;
		matches[i] = !i ? flame_root(to) :
				  flame_callee(to, matches[frame->caller->place], frame->name,
					       frame->object, frame->kernel);
	}
	return matches;
}

static void add_run(const struct comparison *comparison, struct flame *all, const struct flame *own)
{
	struct flame_frame **matches = match_frames(all, own);

	for (size_t measure = 0; measure < all->measures->len; measure++) {
		size_t place = measure * runs_of(comparison) + comparison->added, at = 0;

		while (at < own->measures->len &&
		       strcmp(measure_at(own, at)->name, measure_at(all, measure)->name) != 0)
			at++;
		for (size_t i = 0; at < own->measures->len && i < own->frames->len; i++)
			matches[i]->values[place] =
				((const struct flame_frame *)own->frames->pdata[i])->values[at];
	}
	free(matches);
}

static struct flame *start_flame(const struct comparison *comparison, const struct flame *first)
{
	struct flame *all = flame_create(first->name, first->measures->len * runs_of(comparison));

	for (size_t i = 0; i < first->measures->len; i++)
		copy_measure(all, first, i);
	for (size_t i = 0; i < all->width; i++)
		flame_root(all)->values[i] = NAN;
	return all;
}

void compare_flames(struct comparison *comparison, const GPtrArray *flames)
{
	for (size_t i = 0; i < flames->len; i++) {
		const struct flame *own = flames->pdata[i];

		if (!comparison->added)
			g_ptr_array_add(comparison->flames, start_flame(comparison, own));
		for (size_t at = 0; at < comparison->flames->len; at++) {
			struct flame *all = comparison->flames->pdata[at];

			if (!strcmp(all->name, own->name))
				add_run(comparison, all, own);
		}
	}
}

static struct change change_of(const struct comparison *comparison, const struct flame_frame *frame,
			       size_t measure)
{
	return measure_change(frame->values + measure * runs_of(comparison), 1, comparison->runs);
}

static bool all_runs_have(const struct comparison *comparison, const struct flame *all,
			  size_t measure)
{
	struct change change = change_of(comparison, flame_root(all), measure);

	return change.runs[BEFORE] + change.runs[AFTER] == runs_of(comparison);
}

static struct flame *make_difference(const struct comparison *comparison, const struct flame *all)
{
	struct flame *flame = flame_create(all->name,
					   (size_t)all->measures->len * FLAME_DIFFERENCE_VALUES);
	struct flame_frame **matches = match_frames(flame, all);

	flame->difference = true;
	flame->note = g_strdup(
		"A frame's figures include what it called, and are the means of each side's runs. What one side lacks shows only in the other's widths.");
	for (size_t measure = 0; measure < all->measures->len; measure++) {
		size_t place = (size_t)flame->measures->len * FLAME_DIFFERENCE_VALUES;

		if (!all_runs_have(comparison, all, measure))
			continue;
		copy_measure(flame, all, measure);
		for (size_t i = 0; i < all->frames->len; i++) {
			struct change change = change_of(comparison, all->frames->pdata[i],
							 measure);

			matches[i]->values[place + FLAME_BEFORE] = change.mean[BEFORE];
			matches[i]->values[place + FLAME_AFTER] = change.mean[AFTER];
			matches[i]->values[place + FLAME_NOISE] = change.noise;
		}
	}
	free(matches);
	return flame;
}

void add_flame_differences(struct document *document, const struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->flames->len; i++) {
		const struct flame *all = comparison->flames->pdata[i];

		if (all_runs_have(comparison, all, 0))
			g_ptr_array_add(document->flames, make_difference(comparison, all));
	}
	if (!document->flames->len)
		document_note(
			document,
			"There is no flame graph: that needs a trace for each run, all with the same sampler.");
}

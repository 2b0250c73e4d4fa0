// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <glib.h>

#include "table/flame.h"
#include "util/text.h"

/* Each name is stored once, so frames are told apart by pointers alone. */
static guint hash_frame(const void *item)
{
	const struct flame_frame *frame = item;

	return g_direct_hash(frame->caller) * 31 + g_direct_hash(frame->name);
}

static gboolean same_frame(const void *a, const void *b)
{
	const struct flame_frame *first = a, *second = b;

	return first->caller == second->caller && first->name == second->name &&
	       first->object == second->object;
}

struct flame_frame *flame_callee(struct flame *flame, struct flame_frame *caller, const char *name,
				 const char *object, bool kernel)
{
	struct flame_frame key = { .caller = caller,
				   .name = g_string_chunk_insert_const(flame->names, name),
				   .object = g_string_chunk_insert_const(flame->names, object),
				   .kernel = kernel };
	struct flame_frame *frame = g_hash_table_lookup(flame->index, &key);

	if (!frame) {
		frame = g_malloc0(sizeof(*frame) + flame->width * sizeof(double));
		*frame = key;
		g_ptr_array_add(flame->frames, frame);
		g_hash_table_add(flame->index, frame);
	}
	return frame;
}

static void clear_measure(void *measure)
{
	free(((struct flame_measure *)measure)->name);
}

struct flame *flame_create(const char *name, size_t width)
{
	struct flame *flame = g_new0(struct flame, 1);

	flame->name = g_strdup(name);
	flame->width = width;
	flame->measures = g_array_new(false, false, sizeof(struct flame_measure));
	g_array_set_clear_func(flame->measures, clear_measure);
	flame->frames = g_ptr_array_new_with_free_func(free);
	flame->index = g_hash_table_new(hash_frame, same_frame);
	flame->names = g_string_chunk_new(BUFSIZ);
	flame_callee(flame, NULL, "all", "", false);
	return flame;
}

void flame_destroy(void *item)
{
	struct flame *flame = item;

	g_string_chunk_free(flame->names);
	g_hash_table_unref(flame->index);
	g_ptr_array_unref(flame->frames);
	g_array_unref(flame->measures);
	free(flame->note);
	free(flame->name);
	free(flame);
}

void flame_add_measure(struct flame *flame, const char *name, unsigned int style)
{
	struct flame_measure measure = { printable(name), style };

	g_array_append_val(flame->measures, measure);
}

double flame_share(const struct flame *flame, const struct flame_frame *frame)
{
	const struct flame_frame *root = flame_root(flame);
	double share = 0;

	for (size_t i = 0; i < flame->width; i++) {
		bool is_noise = flame->difference && i % FLAME_DIFFERENCE_VALUES == FLAME_NOISE;

		if (!is_noise && root->values[i] > 0)
			share = fmax(share, frame->values[i] / root->values[i]);
	}
	return share;
}

static int compare_shares(const void *a, const void *b)
{
	double first = *(const double *)a, second = *(const double *)b;

	return (first < second) - (first > second);
}

double flame_least_share(const struct flame *flame)
{
	size_t count = flame->frames->len;
	double *shares, least;

	if (count <= FLAME_FRAMES_MAX)
		return 0;
	shares = g_new(double, count);
	for (size_t i = 0; i < count; i++)
		shares[i] = flame_share(flame, flame->frames->pdata[i]);
	qsort(shares, count, sizeof(*shares), compare_shares);
	least = nextafter(shares[FLAME_FRAMES_MAX], INFINITY);
	free(shares);
	return least;
}

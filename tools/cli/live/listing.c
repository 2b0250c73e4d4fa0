// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "live/listing.h"

#define CPU_NAME_SIZE 32

static const struct {
	const char *kind, *name;
} rests[] = {
	[TALLYTRACE_ROW_IDLE] = { "idle", "[idle]" },
	[TALLYTRACE_ROW_OVERFLOW] = { "overflow", "[overflow]" },
	[TALLYTRACE_ROW_IRQ] = { "irq", "[irq]" },
	[TALLYTRACE_ROW_SOFTIRQ] = { "softirq", "[softirq]" },
};

/* A thread or process can change its name, and is still the same row. */
static bool goes_by_id(const struct listed *row)
{
	return row->pid;
}

static guint hash_row(const void *item)
{
	const struct listed *row = item;

	return g_int64_hash(&row->id) + (goes_by_id(row) ? 0 : g_str_hash(row->name));
}

bool listed_is_same(const struct listed *a, const struct listed *b)
{
	return a->id == b->id && a->pid == b->pid && !strcmp(a->kind, b->kind) &&
	       (goes_by_id(a) || !strcmp(a->name, b->name));
}

static gboolean same_row(const void *a, const void *b)
{
	return listed_is_same(a, b);
}

static void destroy_row(void *row)
{
	free(((struct listed *)row)->name);
	free(row);
}

static struct listed *add_row(struct listing *listing, const struct listed *key)
{
	struct listed *row = g_memdup2(key, sizeof(*key));

	row->name = g_strdup(key->name);
	g_ptr_array_add(listing->rows, row);
	g_hash_table_add(listing->index, row);
	return row;
}

static bool describe_rest(enum tallytrace_row_kind kind, struct listed *key)
{
	key->name = (char *)rests[kind].name;
	key->kind = rests[kind].kind;
	key->is_no_thread = kind != TALLYTRACE_ROW_OVERFLOW;
	return key->is_rest = true;
}

struct listing *listing_create(unsigned int by, size_t nr_metrics)
{
	struct listing *listing = g_new0(struct listing, 1);
	struct listed overflow = {};

	listing->grouping = grouping_of(by);
	listing->nr_metrics = nr_metrics;
	listing->rows = g_ptr_array_new_with_free_func(destroy_row);
	listing->index = g_hash_table_new(hash_row, same_row);
	describe_rest(TALLYTRACE_ROW_OVERFLOW, &overflow);
	listing->overflow = add_row(listing, &overflow);
	return listing;
}

void listing_destroy(struct listing *listing)
{
	if (!listing)
		return;
	g_hash_table_unref(listing->index);
	g_ptr_array_unref(listing->rows);
	free(listing);
}

static uint64_t id_of(const struct tallytrace_row *row, unsigned int by)
{
	switch (by) {
	case TALLYTRACE_BY_THREAD:
		return tallytrace_row_value(row, TALLYTRACE_VALUE_THREAD_KEY);
	case TALLYTRACE_BY_PROCESS:
		return tallytrace_row_value(row, TALLYTRACE_VALUE_PROCESS_KEY);
	case TALLYTRACE_BY_CGROUP:
		return tallytrace_row_value(row, TALLYTRACE_VALUE_CGROUP_ID);
	case TALLYTRACE_BY_CPU:
		return tallytrace_row_value(row, TALLYTRACE_VALUE_CPU);
	case TALLYTRACE_BY_IRQ:
		return tallytrace_row_value(row, TALLYTRACE_VALUE_IRQ);
	default:
		return 0;
	}
}

/* A row of the overflow has no thread, so any thread's counts may be in it. */
static bool is_in_scope(const struct listing *listing, const struct tallytrace_row *row)
{
	enum tallytrace_row_kind kind = tallytrace_row_kind(row);
	const struct within *within = &listing->within;

	if (kind == TALLYTRACE_ROW_TOTAL || kind == TALLYTRACE_ROW_OUTSIDE ||
	    (kind == TALLYTRACE_ROW_IDLE && listing->is_narrow))
		return false;
	return !within->by || kind == TALLYTRACE_ROW_OVERFLOW ||
	       (kind == TALLYTRACE_ROW_TASK && id_of(row, within->by) == within->id);
}

/* Finds which row of the listing @row belongs to. Returns false if there is none. */
static bool describe(const struct listing *listing, const struct tallytrace_row *row,
		     struct listed *key, char cpu_name[CPU_NAME_SIZE])
{
	enum tallytrace_row_kind kind = tallytrace_row_kind(row);
	unsigned int by = listing->grouping->by;

	key->kind = listing->grouping->word;
	if (by == TALLYTRACE_BY_CPU) {
		key->id = id_of(row, by);
		snprintf(cpu_name, CPU_NAME_SIZE, "CPU %" PRIu64, key->id);
		key->name = cpu_name;
	} else if (kind == TALLYTRACE_ROW_OVERFLOW ||
		   (kind != TALLYTRACE_ROW_TASK && (by & BY_TASKS))) {
		return describe_rest(kind, key);
	} else if (!by) {
		key->name = "total";
	} else if (by == TALLYTRACE_BY_IRQ) {
		if (kind != TALLYTRACE_ROW_IRQ && kind != TALLYTRACE_ROW_SOFTIRQ)
			return false;
		key->kind = rests[kind].kind;
		key->id = id_of(row, by);
		key->name = (char *)(tallytrace_row_name(row, by) ?: "[unknown]");
	} else {
		key->name = (char *)tallytrace_row_name(row, by);
		if (!key->name && (by & BY_TASKS))
			key->name = "[unknown]";
		key->id = listing->by_name ? 0 : id_of(row, by);
		if (key->id && by != TALLYTRACE_BY_CGROUP) {
			key->tid = tallytrace_row_value(row, TALLYTRACE_VALUE_TID);
			key->pid = tallytrace_row_value(row, TALLYTRACE_VALUE_PID);
		}
	}
	return key->name;
}

static struct listed *find_row(struct listing *listing, const struct listed *key)
{
	struct listed *row = g_hash_table_lookup(listing->index, key);

	if (row && goes_by_id(row) && strcmp(row->name, key->name) != 0) {
		free(row->name);
		row->name = g_strdup(key->name);
	}
	if (row)
		return row;
	if (key->is_rest)
		return add_row(listing, key);
	if (listing->max_rows && listing->nr_named == listing->max_rows)
		return listing->overflow;
	listing->nr_named++;
	return add_row(listing, key);
}

static int visit(const struct tallytrace_row *row, void *context)
{
	struct listing *listing = context;
	char cpu_name[CPU_NAME_SIZE];
	struct listed key = {}, *found;
	struct figures figures = {};

	if (!is_in_scope(listing, row) || !describe(listing, row, &key, cpu_name))
		return 0;
	found = find_row(listing, &key);
	found->seen_at = listing->elapsed;
	figures_add_row(&figures, row, listing->grouping->by, listing->nr_metrics);
	figures_add(&found->figures, &figures);
	figures_add(&listing->total, &figures);
	if (tallytrace_row_kind(row) == TALLYTRACE_ROW_TASK)
		counts_add(listing->by_threads, figures.counts, listing->nr_metrics);
	return 0;
}

bool listing_add(struct listing *listing, const struct tallytrace_sums *sums)
{
	uint64_t elapsed = 0, lost = 0;

	tallytrace_sums_stat(sums, TALLYTRACE_SUMS_ELAPSED, &elapsed);
	tallytrace_sums_stat(sums, TALLYTRACE_SUMS_LOST, &lost);
	listing->elapsed += elapsed;
	listing->lost += lost;
	return !tallytrace_sums_rows(sums, listing->grouping->by | listing->within.by, visit,
				     listing);
}

void listing_remove(struct listing *listing, size_t index)
{
	listing->nr_named--;
	g_hash_table_remove(listing->index, listing->rows->pdata[index]);
	g_ptr_array_remove_index_fast(listing->rows, index);
}

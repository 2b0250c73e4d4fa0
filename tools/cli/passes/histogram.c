// SPDX-License-Identifier: MIT
/* The table of how many spans and calls took how long, which shows a second peak. */
#include <glib.h>

#include "passes/costs.h"

#define BAR_WIDTH 40

/* Returns the least value that has @bits bits. */
static uint64_t least_of(size_t bits)
{
	return bits > 64 ? UINT64_MAX : bits ? UINT64_C(1) << (bits - 1) : 0;
}

/* A bar has at least one mark, because the few slow instances are what one looks for. */
static void put_bar(struct table *table, uint64_t count, uint64_t most)
{
	g_autofree char *bar = g_strnfill((count * BAR_WIDTH + most - 1) / most, '#');

	table_put(table, STYLE_TEXT, text_cell(bar), "distribution");
}

/* Each row is twice as wide as the last, but the empty ones between two peaks make one row. */
static void add_group(struct table *table, const struct table_request *request,
		      const struct group *group)
{
	uint64_t counts[BIT_LENGTHS], most = 1;
	bool begun = false;

	histogram_by_bit_length(&group->elapsed_histogram, counts);
	for (size_t bits = 0; bits < BIT_LENGTHS; bits++)
		most = MAX(most, counts[bits]);
	for (size_t bits = 0, next; bits < BIT_LENGTHS; bits = next) {
		for (next = bits + 1; !counts[bits] && next < BIT_LENGTHS && !counts[next];)
			next++;
		if (!counts[bits] && (!begun || next == BIT_LENGTHS))
			continue;
		begun = true;
		start_row(table, group->name, group_kind_names[group->kind]);
		table_put(table, STYLE_TIME, count_cell(least_of(bits)), "from");
		table_put(table, STYLE_TIME, count_cell(least_of(next)), "below");
		table_put(table, STYLE_COUNT, count_cell(counts[bits]), "count");
		if (request->for_people)
			put_bar(table, counts[bits], most);
	}
}

static void fill_histogram(struct table *table, const struct table_request *request)
{
	GPtrArray *groups = groups_by_elapsed(request->analysis);
	size_t shown = groups->len;

	/* A histogram takes many lines, so a whole report for people has only those of spans. */
	while (request->for_people && !request->named && shown &&
	       ((struct group *)groups->pdata[shown - 1])->kind != GROUP_SPAN)
		shown--;
	shown = request->limit ? MIN(shown, request->limit) : shown;
	table_title(
		table,
		shown == groups->len ?
			g_strdup("Histograms of elapsed time") :
			g_strdup_printf(
				"Histograms of elapsed time (%zu of %u; --table histogram --limit 0 shows all)",
				shown, groups->len));
	for (size_t i = 0; i < shown; i++)
		add_group(table, request, groups->pdata[i]);
	g_ptr_array_unref(groups);
}

static const struct pass_table tables[] = {
	{ "histogram", fill_histogram, "whole call or span" },
	{},
};

const struct pass histogram_pass = {
	.tables = tables,
};

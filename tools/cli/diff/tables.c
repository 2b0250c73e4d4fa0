// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "diff/tables.h"
#include "passes/report.h"

struct ranking {
	const struct comparison *comparison;
	size_t section;
	size_t quantity;
	size_t limit;
};

/* The keys start with @prefix. */
static void put_change(struct table *table, struct change change, const char *prefix,
		       unsigned int style)
{
	double growth = change_growth(&change);
	unsigned int flags = style & DETAIL;

	table_put(table, style, real_cell(change.mean[BEFORE]), "%sbefore", prefix);
	table_put(table, style, real_cell(change.mean[AFTER]), "%safter", prefix);
	table_put(table, style | SIGNED, real_cell(growth), "%schange", prefix);
	table_put(table, STYLE_PERCENT | SIGNED | flags, percent_cell(growth, change.mean[BEFORE]),
		  "%spercent", prefix);
	if (isnan(change.noise))
		return;
	style &= ~SUMS;
	table_put(table, style | DETAIL, real_cell(change.deviation[BEFORE]), "%sbefore-deviation",
		  prefix);
	table_put(table, style | DETAIL, real_cell(change.deviation[AFTER]), "%safter-deviation",
		  prefix);
	table_put(table, style, real_cell(change.noise), "%snoise", prefix);
	table_put(table, STYLE_TEXT | flags,
		  text_cell(growth == 0			 ? "same" :
			    fabs(growth) <= change.noise ? "within noise" :
			    growth > 0			 ? "more" :
							   "less"),
		  "%sverdict", prefix);
}

static void build_workload(struct document *document, const struct comparison *comparison)
{
	const struct comparison_entry *entry = comparison_find(comparison, SECTION_WORKLOAD,
							       ENTRY_WORKLOAD);
	struct table *table = document_table(
		document, "workload",
		g_strdup_printf("Workload (%s, without interrupts)",
				comparison->followed ? "the recorded processes" : "all threads"));

	for (size_t i = 0; i < comparison->metrics.count; i++) {
		struct change change = comparison_change(comparison, entry, i);

		if (!(comparison->shared & METRIC_BIT(i)) || isnan(change_growth(&change)))
			continue;
		table_row(table);
		table_put(table, STYLE_TEXT, text_cell(comparison->metrics.names[i]), "name");
		put_change(table, change, "", quantity_style(comparison, i));
	}
}

static void put_quantity(const struct ranking *ranking, struct table *table,
			 const struct comparison_entry *entry, size_t quantity)
{
	const struct comparison *comparison = ranking->comparison;
	struct change change = comparison_change(comparison, entry, quantity);
	char *prefix;

	if (!change.runs[BEFORE] && !change.runs[AFTER])
		return;
	prefix = g_strconcat(quantity_name(comparison, quantity), ".", NULL);
	put_change(table, change, prefix,
		   quantity_style(comparison, quantity) |
			   (quantity == ranking->quantity ? 0 : DETAIL) |
			   (quantity_is_percentile(comparison, quantity) ? 0 : SUMS));
	free(prefix);
}

static void add_entry(const struct ranking *ranking, struct table *table,
		      const struct comparison_entry *entry)
{
	const struct comparison *comparison = ranking->comparison;
	struct change count = comparison_change(comparison, entry, QUANTITY_COUNT);
	bool periods = sections[entry->section].flags & HAS_PERIODS;

	table_row(table);
	table_put(table, STYLE_TEXT, text_cell(entry->name), "name");
	if (*entry->detail)
		table_put(table, STYLE_TEXT, text_cell(entry->detail), "where");
	if (periods)
		put_change(table, comparison_change(comparison, entry, QUANTITY_PERIOD), "period.",
			   STYLE_COUNT | SUMS);
	for (size_t i = 0; !periods && i < comparison->metrics.count; i++) {
		if (comparison->shared & METRIC_BIT(i))
			put_quantity(ranking, table, entry, i);
	}
	for (size_t i = 0; i < comparison->statistics->len; i++)
		put_quantity(ranking, table, entry, QUANTITY_STATISTICS + i);
	if (entry->section == SECTION_SUMMARY)
		return;
	table_put(table, STYLE_COUNT | SUMS, real_cell(count.mean[BEFORE]), "count-before");
	table_put(table, STYLE_COUNT | SUMS, real_cell(count.mean[AFTER]), "count-after");
}

/* A row without a change comes after all that have one. */
static double size_of_change(const struct ranking *ranking, const struct comparison_entry *entry)
{
	struct change change = comparison_change(ranking->comparison, entry, ranking->quantity);

	return fmax(fabs(change_growth(&change)), -1);
}

static int compare_entries(const void *a, const void *b, void *ranking)
{
	const struct comparison_entry *first = *(void *const *)a, *second = *(void *const *)b;
	double difference = size_of_change(ranking, second) - size_of_change(ranking, first);

	return (difference > 0) - (difference < 0) ?: strcmp(first->name, second->name);
}

static int compare_parts(const void *a, const void *b)
{
	const struct comparison_entry *first = *(void *const *)a, *second = *(void *const *)b;

	return !strcmp(first->name, "total") - !strcmp(second->name, "total");
}

static void fill_section(struct table *table, void *context)
{
	const struct ranking *ranking = context;
	const GPtrArray *all = ranking->comparison->entries;
	GPtrArray *entries = g_ptr_array_new();

	for (size_t i = 0; i < all->len; i++) {
		if (((struct comparison_entry *)all->pdata[i])->section == ranking->section)
			g_ptr_array_add(entries, all->pdata[i]);
	}
	if (ranking->section == SECTION_SUMMARY) {
		/* The sort is stable, so this only puts the total last. */
		g_ptr_array_sort(entries, compare_parts);
	} else {
		g_ptr_array_sort_with_data(entries, compare_entries, context);
		table_begin_limit(table, ranking->limit);
	}
	for (size_t i = 0; i < entries->len; i++)
		add_entry(ranking, table, entries->pdata[i]);
	table_end_limit(table);
	g_ptr_array_unref(entries);
}

/* A section that has no figures for the quantity that was asked for is ranked by the nearest. */
static size_t ranked_quantity(const struct diff_shape *shape, const struct section *section)
{
	size_t metric = quantity_metric(shape->comparison, shape->sort);
	unsigned int needs = quantity_needs(shape->comparison, shape->sort);

	if (section->flags & HAS_PERIODS)
		return QUANTITY_PERIOD;
	if ((section->flags & HAS_TOTALS) && (!shape->sort_given || metric < METRIC_COUNTERS) &&
	    needs != HAS_TOTALS)
		return STATISTIC_PERIOD;
	if ((section->flags & HAS_INSTANCES) && (shape->comparison->at_switch & METRIC_BIT(metric)))
		return METRIC_TIME;
	if (needs & ~section->flags || (shape->sort == QUANTITY_COUNT && !section->count))
		return metric == METRIC_EVENTS ? METRIC_TIME : metric;
	return shape->sort;
}

static void build_section(struct document *document, const struct diff_shape *shape, size_t index)
{
	const struct section *section = &sections[index];
	struct ranking ranking = { shape->comparison, index, ranked_quantity(shape, section),
				   shape->limit };
	char *title = g_strdup_printf("%s: %s", section->title,
				      section->flags & HAS_PERIODS ?
					      "the samples' periods" :
					      quantity_name(shape->comparison, ranking.quantity));

	table_fill(document_table(document, section->name, title), fill_section, &ranking,
		   sizeof(ranking));
}

static void describe(struct document *document, const struct diff_shape *shape)
{
	const struct comparison *comparison = shape->comparison;
	const size_t *runs = comparison->runs;

	if (comparison->added == SIDES)
		document->title = g_strdup("One run a side, so the noise is not known");
	else
		document->title = g_strdup_printf(
			"The means of %zu and %zu runs; chance explains a change as large as the noise (95%%)",
			runs[BEFORE], runs[AFTER]);
	table_row(&document->facts);
	table_put(&document->facts, STYLE_COUNT, count_cell(runs[BEFORE]), "runs-before");
	table_put(&document->facts, STYLE_COUNT, count_cell(runs[AFTER]), "runs-after");
	table_put(&document->facts, STYLE_TEXT, text_cell(quantity_name(comparison, shape->sort)),
		  "sort");
	for (size_t i = 0; i < comparison->notes->len; i++)
		document_note(document, comparison->notes->pdata[i]);
}

/* A table that no run has a row of is not missed, unless it was asked for. */
static void note_lacking(struct document *document, const struct diff_shape *shape, size_t section)
{
	const GPtrArray *entries = shape->comparison->entries;
	bool missed = shape->tables != UINT32_MAX;
	char *note;

	for (size_t i = 0; !missed && i < entries->len; i++)
		missed = ((const struct comparison_entry *)entries->pdata[i])->section == section;
	if (!missed)
		return;
	note = g_strdup_printf("The table %s is not compared: %s lacks it, or some of its rows.",
			       sections[section].name, shape->comparison->lacking[section]);
	document_note(document, note);
	free(note);
}

void diff_tables(struct document *document, const struct diff_shape *shape)
{
	describe(document, shape);
	for (size_t section = 0; sections[section].name; section++) {
		if (!(shape->tables & (1U << section)))
			continue;
		if (shape->comparison->lacking[section])
			note_lacking(document, shape, section);
		else if (section == SECTION_WORKLOAD)
			build_workload(document, shape->comparison);
		else
			build_section(document, shape, section);
	}
	if (shape->tables != UINT32_MAX)
		note_empty_tables(document);
}

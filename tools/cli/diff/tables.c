// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "diff/tables.h"
#include "passes/costs.h"
#include "passes/report.h"

struct ranking {
	const struct comparison *comparison;
	enum section section;
	size_t quantity;
	size_t limit;
};

/* The keys start with @prefix. */
static void put_change(struct table *table, struct change change, const char *prefix,
		       unsigned int style)
{
	double growth = change.mean[AFTER] - change.mean[BEFORE];
	unsigned int flags = style & ~STYLE_MASK;

	table_put(table, style | SUMS, real_cell(change.mean[BEFORE]), "%sbefore", prefix);
	table_put(table, style | SUMS, real_cell(change.mean[AFTER]), "%safter", prefix);
	table_put(table, style | SUMS | SIGNED, real_cell(growth), "%schange", prefix);
	table_put(table, STYLE_PERCENT | SIGNED | flags, percent_cell(growth, change.mean[BEFORE]),
		  "%spercent", prefix);
	if (isnan(change.noise))
		return;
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

static void build_workload(struct document *document, const struct diff_shape *shape)
{
	const struct comparison *comparison = shape->comparison;
	const struct comparison_entry *entry = comparison_find(comparison, SECTION_WORKLOAD,
							       "workload");
	struct table *table = document_table(
		document, "workload",
		g_strdup_printf("Workload (%s, without interrupts)",
				comparison->followed ? "the recorded processes" : "all threads"));

	for (size_t i = 0; i < comparison->metrics.count; i++) {
		if (!(comparison->shared & METRIC_BIT(i)))
			continue;
		table_row(table);
		table_put(table, STYLE_TEXT, text_cell(comparison->metrics.names[i]), "name");
		put_change(table, comparison_change(comparison, entry, i), "", metric_style(i));
	}
}

static void add_entry(const struct ranking *ranking, struct table *table,
		      const struct comparison_entry *entry)
{
	const struct comparison *comparison = ranking->comparison;
	uint64_t known = comparison->shared & ~comparison_unknown(comparison, entry);
	struct change count = comparison_change(comparison, entry, QUANTITY_COUNT);

	table_row(table);
	table_put(table, STYLE_TEXT, text_cell(entry->name), "name");
	if (entry->section == SECTION_SYMBOLS) {
		table_put(table, STYLE_TEXT, text_cell(entry->detail), "where");
		put_change(table, comparison_change(comparison, entry, QUANTITY_PERIOD), "period.",
			   STYLE_COUNT);
	}
	for (size_t i = 0; entry->section != SECTION_SYMBOLS && i < comparison->metrics.count;
	     i++) {
		char *prefix = g_strdup_printf("%s.", comparison->metrics.names[i]);

		if (known & METRIC_BIT(i))
			put_change(table, comparison_change(comparison, entry, i), prefix,
				   metric_style(i) | (i == ranking->quantity ? 0 : DETAIL));
		free(prefix);
	}
	if (entry->section == SECTION_SUMMARY)
		return;
	table_put(table, STYLE_COUNT | SUMS, real_cell(count.mean[BEFORE]), "count-before");
	table_put(table, STYLE_COUNT | SUMS, real_cell(count.mean[AFTER]), "count-after");
}

static double size_of_change(const struct ranking *ranking, const struct comparison_entry *entry)
{
	struct change change = comparison_change(ranking->comparison, entry, ranking->quantity);

	return fabs(change.mean[AFTER] - change.mean[BEFORE]);
}

static int compare_entries(const void *a, const void *b, void *ranking)
{
	const struct comparison_entry *first = *(void *const *)a, *second = *(void *const *)b;
	double difference = size_of_change(ranking, second) - size_of_change(ranking, first);

	return (difference > 0) - (difference < 0) ?: strcmp(first->name, second->name);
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
	if (ranking->section != SECTION_SUMMARY) {
		g_ptr_array_sort_with_data(entries, compare_entries, context);
		table_begin_limit(table, ranking->limit);
	}
	for (size_t i = 0; i < entries->len; i++)
		add_entry(ranking, table, entries->pdata[i]);
	table_end_limit(table);
	g_ptr_array_unref(entries);
}

static void build_section(struct document *document, const struct diff_shape *shape,
			  enum section section)
{
	static const char *const titles[SECTIONS] = { NULL,	   "Summary",	     "Threads",
						      "Processes", "System calls",   "Interrupts",
						      "Spans",	   "Sampled symbols" };
	const struct comparison *comparison = shape->comparison;
	bool symbols = section == SECTION_SYMBOLS;
	bool by_time = section_has_instances(section) &&
		       (comparison->at_switch & METRIC_BIT(shape->sort));
	size_t metric = by_time ? METRIC_TIME : shape->sort;
	struct ranking ranking = { comparison, section, symbols ? QUANTITY_PERIOD : metric,
				   shape->limit };
	struct table *table =
		document_table(document, section_names[section],
			       g_strdup_printf("%s: %s", titles[section],
					       symbols ? "the samples' periods" :
							 comparison->metrics.names[metric]));

	table_fill(table, fill_section, &ranking, sizeof(ranking));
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
	table_put(&document->facts, STYLE_TEXT, text_cell(comparison->metrics.names[shape->sort]),
		  "sort");
	for (size_t i = 0; i < comparison->notes->len; i++)
		document_note(document, comparison->notes->pdata[i]);
}

void diff_tables(struct document *document, const struct diff_shape *shape)
{
	describe(document, shape);
	if (shape->tables & (1U << SECTION_WORKLOAD))
		build_workload(document, shape);
	for (enum section section = SECTION_SUMMARY; section < SECTIONS; section++) {
		if (shape->tables & (1U << section))
			build_section(document, shape, section);
	}
	if (shape->tables != UINT32_MAX)
		note_empty_tables(document);
}

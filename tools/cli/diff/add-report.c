// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "diff/add-report.h"
#include "passes/baseline.h"
#include "util/message.h"
#include "util/text.h"

/* One report while it is being added. */
struct run {
	struct comparison *comparison;
	const char *path;
	bool failed; /* an error message has been printed */
	bool old; /* it is from before reports had the facts of passes/baseline.c */
	uint64_t at_switch;
	size_t section;
	bool folded; /* --limit has added up some rows of that section */
	GHashTable *columns; /* of the table that is being read: from a key to its place, plus 1 */
	const struct row *row;
};

static guint hash_key(const void *key)
{
	guint hash = 0;

	for (const char *at = key; *at; at++)
		hash = 31 * hash + (guint)g_ascii_tolower(*at);
	return hash;
}

static gboolean same_key(const void *a, const void *b)
{
	return !g_ascii_strcasecmp(a, b);
}

static void walk(struct run *run, struct table *table, row_visitor *visit)
{
	run->columns = g_hash_table_new(hash_key, same_key);
	for (size_t i = 0; i < table->columns->len; i++)
		g_hash_table_insert(run->columns, column_at(table, i)->key,
				    GSIZE_TO_POINTER(i + 1));
	table_walk(table, visit, run);
	g_hash_table_unref(run->columns);
}

static const struct cell *cell_at(const struct run *run, const char *key)
{
	/* A key that is not there gives SIZE_MAX, and so an empty cell. */
	return row_cell(run->row, GPOINTER_TO_SIZE(g_hash_table_lookup(run->columns, key)) - 1);
}

static const char *text_at(const struct run *run, const char *key)
{
	const struct cell *cell = cell_at(run, key);

	return cell->type == CELL_TEXT ? cell->text : "";
}

/* Returns NAN if the row has no such figure. */
static double number_at(struct run *run, const char *key)
{
	const struct cell *cell = cell_at(run, key);

	if (cell->type == CELL_UNSIGNED)
		return (double)cell->count;
	if (cell->type == CELL_REAL && cell->real >= 0)
		return cell->real;
	if (cell->type != CELL_NONE && !run->failed) {
		char *text = cell_text(cell);

		complain("%s: %s must be a number from 0 up, not \"%s\"", run->path, key, text);
		free(text);
		run->failed = true;
	}
	return NAN;
}

static bool flag_at(struct run *run, const char *key)
{
	return number_at(run, key) > 0;
}

/* Returns those of the comparison's metrics that are in a list with commas. */
static uint64_t metrics_at(const struct run *run, const char *key)
{
	char **names = g_strsplit(text_at(run, key), ",", 0);
	uint64_t metrics = 0;

	for (size_t i = 0; names[i]; i++) {
		int metric = metric_find(&run->comparison->metrics, names[i]);

		metrics |= metric < 0 ? 0 : METRIC_BIT(metric);
	}
	g_strfreev(names);
	return metrics;
}

static void add_cpus(const struct run *run, const char *key, bool *chosen)
{
	char **numbers = g_strsplit(text_at(run, key), ",", 0);
	guint64 cpu;

	for (size_t i = 0; numbers[i]; i++) {
		if (g_ascii_string_to_unsigned(numbers[i], 10, 0, CPUS_MAX - 1, &cpu, NULL))
			chosen[cpu] = true;
	}
	g_strfreev(numbers);
}

static void read_cpus(struct run *run)
{
	struct comparison *comparison = run->comparison;
	bool has_stream[CPUS_MAX] = {}, chosen = flag_at(run, "cpus-chosen");

	add_cpus(run, "cpus", has_stream);
	add_cpus(run, "cpus-missing", comparison->streamless);
	for (size_t cpu = 0; cpu < CPUS_MAX; cpu++) {
		comparison->has_stream[cpu] |= has_stream[cpu];
		comparison->left_out[cpu] |= chosen && !has_stream[cpu];
	}
}

static void add_metric(struct metrics *metrics, const char *name, size_t length)
{
	if (metrics->count < METRICS_MAX)
		metrics->names[metrics->count++] = g_strndup(name, length);
}

static void read_metrics(const struct run *run, const struct table *about, struct metrics *metrics)
{
	char **names = g_strsplit(text_at(run, "counters"), ",", 0);

	metrics_init(metrics);
	for (size_t i = 0; names[i]; i++) {
		char *name = metric_name(names[i]);

		add_metric(metrics, name, strlen(name));
		free(name);
	}
	g_strfreev(names);
	for (size_t i = 0; run->old && i < about->columns->len; i++) {
		char *key = column_at(about, i)->key, *name;

		if (!g_str_has_suffix(key, ".gap-time"))
			continue;
		name = metric_name(key);
		add_metric(metrics, name, MIN(strcspn(key, "."), strlen(name)));
		free(name);
	}
}

static void match_metrics(struct run *run, const struct table *about)
{
	struct comparison *comparison = run->comparison;
	struct metrics *metrics = &comparison->metrics, own;

	if (!comparison->added) {
		read_metrics(run, about, metrics);
		comparison->shared = ALL_METRICS;
		return;
	}
	read_metrics(run, about, &own);
	for (size_t i = 0; i < metrics->count; i++) {
		if (metric_find(&own, metrics->names[i]) >= 0)
			continue;
		comparison->shared &= ~METRIC_BIT(i);
		comparison_remark(comparison, run->path,
				  g_strdup_printf("%s is not counted there, and so not compared.",
						  metrics->names[i]));
	}
	for (size_t i = 0; i < own.count; i++) {
		if (metric_find(metrics, own.names[i]) < 0)
			comparison_remark(
				comparison, run->path,
				g_strdup_printf("%s is not compared: the first trace lacks it.",
						own.names[i]));
	}
	metrics_clear(&own);
}

static void note_lacking(struct run *run, size_t section)
{
	char **lacking = &run->comparison->lacking[section];

	*lacking = *lacking ?: g_strdup(run->path);
}

/* The facts of an entry of SECTION_WORKLOAD have keys that end with its name. */
static double fact_of(struct run *run, const struct comparison_entry *entry, size_t quantity)
{
	char *key = g_strdup_printf("%s.%s", quantity_name(run->comparison, quantity), entry->name);
	double value = number_at(run, key);

	free(key);
	return value;
}

static void read_workload(struct run *run)
{
	struct comparison *comparison = run->comparison;
	struct comparison_entry *workload = comparison_entry(comparison, SECTION_WORKLOAD,
							     ENTRY_WORKLOAD, "");
	struct comparison_entry *rest = comparison_entry(comparison, SECTION_WORKLOAD,
							 ENTRY_UNATTRIBUTED, "");

	for (size_t i = 0; i < comparison->metrics.count; i++) {
		comparison_add_value(comparison, workload, i, fact_of(run, workload, i));
		comparison_add_value(comparison, rest, i, fmax(fact_of(run, rest, i), 0));
	}
	comparison_add_value(comparison, workload, QUANTITY_COUNT,
			     fact_of(run, workload, QUANTITY_COUNT));
	workload->lacked |= metrics_at(run, "lacks." ENTRY_WORKLOAD);
	if (run->old)
		note_lacking(run, SECTION_WORKLOAD);
}

/* A saved report cannot be narrowed afterwards, and a part must not be compared with a whole. */
static void check_narrowing(struct run *run)
{
	struct comparison *comparison = run->comparison;
	char *wanted = printable(comparison->narrowing ?: "");
	const char *given = text_at(run, "narrowed");
	bool differs = *wanted ? strcmp(wanted, given) != 0 :
				 comparison->added && comparison->narrowed != !!*given;

	if (differs && *wanted)
		complain("%s was not saved with %s, and cannot be narrowed now", run->path,
			 comparison->narrowing);
	else if (differs)
		complain(
			"%s is %s, and the runs before it are not; give diff the options that a saved report was narrowed by",
			run->path, *given ? "narrowed" : "whole");
	run->failed |= differs;
	comparison->narrowed = *given;
	free(wanted);
}

static void read_facts(const struct table *about, const struct row *row, void *context)
{
	struct run *run = context;
	struct comparison *comparison = run->comparison;

	run->row = row;
	run->old = cell_at(run, "counters")->type == CELL_NONE;
	match_metrics(run, about);
	check_narrowing(run);
	run->at_switch = metrics_at(run, "at-switch");
	comparison->at_switch |= run->at_switch;
	comparison->at_events |= ~run->at_switch;
	comparison->gapped |= metrics_at(run, "gaps");
	comparison->cut |= flag_at(run, "incomplete");
	comparison->lossy |= flag_at(run, "lost-events") || flag_at(run, "lost-packets");
	comparison->followed += !strcmp(text_at(run, "scope"), SCOPE_PROCESS);
	comparison->traced += cell_at(run, "trace")->type != CELL_NONE;
	comparison->workload_unknown |= flag_at(run, "workload-unknown");
	read_cpus(run);
	read_workload(run);
}

/* A counter that never counted for a row, because its CPUs lack it, has no cell but adds nothing. */
static double metric_at(struct run *run, size_t metric, uint64_t lacked)
{
	double value = number_at(run, run->comparison->metrics.names[metric]);

	return isnan(value) && (lacked & ~run->at_switch & METRIC_BIT(metric)) ? 0 : value;
}

/* Adds the row to an entry that is the sum of several, where a part without a figure is empty. */
static void add_to_sum(struct run *run, size_t section, const char *name, uint64_t lacked)
{
	struct comparison_entry *sum = comparison_entry(run->comparison, section, name, "");

	for (size_t i = 0; i < run->comparison->metrics.count; i++)
		comparison_add_value(run->comparison, sum, i, fmax(metric_at(run, i, lacked), 0));
	sum->lacked |= lacked;
}

static void add_figures(struct run *run, struct comparison_entry *entry, uint64_t lacked)
{
	const struct section *section = &sections[run->section];
	struct comparison *comparison = run->comparison;
	size_t statistics = section_has_statistics(run->section) ? comparison->statistics->len : 0;

	if (section->flags & HAS_PERIODS)
		comparison_add_value(comparison, entry, QUANTITY_PERIOD, number_at(run, "period"));
	for (size_t i = 0; !(section->flags & HAS_PERIODS) && i < comparison->metrics.count; i++)
		comparison_add_value(comparison, entry, i, metric_at(run, i, lacked));
	if (run->section != SECTION_SUMMARY)
		comparison_add_value(comparison, entry, QUANTITY_COUNT,
				     section->count ? number_at(run, section->count) : 1);
	for (size_t i = QUANTITY_STATISTICS; i < QUANTITY_STATISTICS + statistics; i++)
		comparison_add_value(comparison, entry, i,
				     number_at(run, quantity_name(comparison, i)));
	entry->lacked |= lacked;
	entry->seen = comparison->added + 1;
}

/* Such a row, as [irq] among the threads or [total], only makes its table add up. */
static bool is_rest(const char *name, const char *kind)
{
	size_t length = strlen(kind);

	return name[0] == '[' && !strncmp(name + 1, kind, length) &&
	       !strcmp(name + 1 + length, "]");
}

static void read_row(const struct table *table G_GNUC_UNUSED, const struct row *row, void *context)
{
	struct run *run = context;
	const char *kind, *sampler;
	char *name, *where, *detail;
	uint64_t lacked;

	run->row = row;
	kind = text_at(run, "kind");
	run->folded |= !*kind && g_pattern_match_simple("[* more]", text_at(run, "name"));
	if (*kind && is_rest(text_at(run, "name"), kind))
		return;
	name = from_printable(text_at(run, "name"));
	sampler = text_at(run, "sampler");
	where = g_strconcat(text_at(run, "object"), *sampler ? ", " : "", sampler, NULL);
	detail = from_printable(where);
	lacked = metrics_at(run, "lacks");
	add_figures(run, comparison_entry(run->comparison, run->section, name, detail), lacked);
	if (run->section == SECTION_SUMMARY)
		add_to_sum(run, SECTION_SUMMARY, "total", lacked);
	if (run->section == SECTION_SUMMARY && run->old && !strcmp(name, ENTRY_UNATTRIBUTED))
		add_to_sum(run, SECTION_WORKLOAD, ENTRY_UNATTRIBUTED, 0);
	free(detail);
	free(where);
	free(name);
}

static void read_section(struct run *run, struct document *report, size_t section)
{
	bool found = false;

	run->section = section;
	run->folded = false;
	for (size_t i = 0; i < report->tables->len; i++) {
		struct table *table = report->tables->pdata[i];

		if (strcmp(table->name, sections[section].name) != 0)
			continue;
		walk(run, table, read_row);
		found = true;
	}
	if (!found || run->folded)
		note_lacking(run, section);
}

/* Some notes are only about what a report shows, and say nothing of the figures in a comparison. */
static void read_notes(struct run *run, const struct document *report)
{
	for (size_t i = 0; i < report->notes->len; i++) {
		const char *note = report->notes->pdata[i];

		if (g_str_has_prefix(note, "The table ") ||
		    g_str_has_prefix(note, "The trace has no calibration"))
			continue;
		comparison_remark(run->comparison, run->path, from_printable(note));
		run->comparison->doubtful |= run->old;
	}
}

bool add_report(struct comparison *comparison, struct document *report, const char *path)
{
	struct run run = { .comparison = comparison, .path = path };

	walk(&run, &report->facts, read_facts);
	for (size_t section = SECTION_SUMMARY; sections[section].name; section++)
		read_section(&run, report, section);
	read_notes(&run, report);
	comparison->added++;
	return !run.failed;
}

// SPDX-License-Identifier: MIT
/* tallytrace diff */
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "cmd/options.h"
#include "diff/comparison.h"
#include "diff/thresholds.h"
#include "passes/about.h"
#include "passes/costs.h"
#include "render/output.h"
#include "trace/locate.h"
#include "util/status.h"
#include "util/util.h"

#define TEXT_ROWS 10

enum {
	OPTION_VERSUS = OPTION_OWN,
	OPTION_FAIL_OVER
};

static const char usage[] =
	"Usage: tallytrace diff [OPTION...] BEFORE AFTER\n"
	"       tallytrace diff [OPTION...] BEFORE... --vs AFTER...\n"
	"\n"
	"Compares runs by name, in absolute counts. With several traces a side, or a folder\n"
	"of them, it compares the means and shows the noise.\n"
	"\n"
	"      --fail-over [TABLE/NAME/]COUNTER=LIMIT\n"
	"                       exit with 1 if the workload's count, or that row's, grows by more\n"
	"                       than LIMIT, such as 5% or 20k; may be repeated\n"
	"  -s, --sort COUNTER   compare this; the default is instructions, or cycles, or time\n"
	"  -t, --table NAME,... only these of workload, summary, threads, processes, syscalls,\n"
	"                       interrupts, spans and symbols\n"
	"  -n, --limit N        rows in a table (10), with the rest added up; 0 for all\n"
	"      --symfs FOLDER   look here first for the sampled programs and libraries\n"
	"      --json, --csv    all rows and counters, for programs\n"
	"  -o, --output FILE    write to this file\n";

static const struct option options[] = { { "vs", no_argument, NULL, OPTION_VERSUS },
					 { "fail-over", required_argument, NULL, OPTION_FAIL_OVER },
					 { "sort", required_argument, NULL, OPTION_SORT },
					 { "table", required_argument, NULL, OPTION_TABLE },
					 { "limit", required_argument, NULL, OPTION_LIMIT },
					 { "symfs", required_argument, NULL, OPTION_SYMFS },
					 { "json", no_argument, NULL, OPTION_JSON },
					 { "csv", no_argument, NULL, OPTION_CSV },
					 { "output", required_argument, NULL, OPTION_OUTPUT },
					 { "help", no_argument, NULL, OPTION_HELP },
					 {} };

struct diff {
	struct command_line line;
	bool has_versus;
	size_t versus; /* the operands before --vs */
	GPtrArray *gates;
	struct comparison comparison;
	size_t sort;
	struct document document;
};

struct ranking {
	const struct comparison *comparison;
	enum section section;
	size_t quantity;
	size_t limit;
};

static bool take_option(void *context, int option, const char *argument)
{
	struct diff *diff = context;
	struct gate *gate;

	if (option == OPTION_VERSUS) {
		if (diff->has_versus) {
			complain("give --vs once");
			return false;
		}
		diff->has_versus = true;
		diff->versus = diff->line.operands->len;
		return true;
	}
	gate = gate_parse(argument);
	if (gate)
		g_ptr_array_add(diff->gates, gate);
	return gate;
}

static bool find_runs(struct diff *diff, GPtrArray *folders)
{
	const GPtrArray *operands = diff->line.operands;
	size_t split = diff->has_versus ? diff->versus : 1;

	if (diff->has_versus ? !split || split == operands->len : operands->len != 2) {
		complain(
			"diff takes two traces, or some on each side of --vs; see tallytrace diff --help");
		return false;
	}
	for (size_t i = 0; i < operands->len; i++) {
		if (!locate_traces(operands->pdata[i], folders))
			return false;
		if (i < split)
			diff->comparison.runs[BEFORE] = folders->len;
	}
	diff->comparison.runs[AFTER] = folders->len - diff->comparison.runs[BEFORE];
	return true;
}

static bool read_runs(struct diff *diff)
{
	struct analysis_options settings = { .symfs = diff->line.symfs };
	GPtrArray *folders = g_ptr_array_new_with_free_func(free);
	bool good = find_runs(diff, folders);

	for (size_t i = 0; good && i < folders->len; i++) {
		struct analysis *analysis = analysis_open(folders->pdata[i], &settings);

		good = analysis && analysis_run(analysis);
		if (good)
			comparison_add(&diff->comparison, analysis);
		analysis_destroy(analysis);
	}
	comparison_finish(&diff->comparison);
	g_ptr_array_unref(folders);
	return good;
}

static bool choose_sort(struct diff *diff)
{
	const struct comparison *comparison = &diff->comparison;
	struct metrics shared = {};
	int sort;

	for (size_t i = 0; i < comparison->metrics.count; i++) {
		if (comparison->shared & METRIC_BIT(i))
			shared.names[shared.count++] = comparison->metrics.names[i];
	}
	sort = shared_metric(comparison, diff->line.sort ?: shared.names[metric_default(&shared)]);
	diff->sort = (size_t)sort;
	return sort >= 0;
}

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

static void build_workload(struct diff *diff)
{
	const struct comparison *comparison = &diff->comparison;
	const struct subject *entry = comparison_find(comparison, SECTION_WORKLOAD, "workload");
	struct table *table = document_table(
		&diff->document, "workload",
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
		      const struct subject *entry)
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

static double size_of_change(const struct ranking *ranking, const struct subject *entry)
{
	struct change change = comparison_change(ranking->comparison, entry, ranking->quantity);

	return fabs(change.mean[AFTER] - change.mean[BEFORE]);
}

static int compare_entries(const void *a, const void *b, void *ranking)
{
	const struct subject *first = *(void *const *)a, *second = *(void *const *)b;
	double difference = size_of_change(ranking, second) - size_of_change(ranking, first);

	return (difference > 0) - (difference < 0) ?: strcmp(first->name, second->name);
}

static void fill_section(struct table *table, void *context)
{
	const struct ranking *ranking = context;
	const GPtrArray *all = ranking->comparison->entries;
	GPtrArray *entries = g_ptr_array_new();

	for (size_t i = 0; i < all->len; i++) {
		if (((struct subject *)all->pdata[i])->section == ranking->section)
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

static void build_section(struct diff *diff, enum section section)
{
	static const char *const titles[SECTIONS] = { NULL,	   "Summary",	     "Threads",
						      "Processes", "System calls",   "Interrupts",
						      "Spans",	   "Sampled symbols" };
	const struct comparison *comparison = &diff->comparison;
	bool symbols = section == SECTION_SYMBOLS;
	bool by_time = section_has_instances(section) &&
		       (comparison->at_switch & METRIC_BIT(diff->sort));
	size_t metric = by_time ? METRIC_TIME : diff->sort;
	struct ranking ranking = { comparison, section, symbols ? QUANTITY_PERIOD : metric,
				   row_limit(&diff->line, TEXT_ROWS) };
	struct table *table =
		document_table(&diff->document, section_names[section],
			       g_strdup_printf("%s: %s", titles[section],
					       symbols ? "the samples' periods" :
							 comparison->metrics.names[metric]));

	table_fill(table, fill_section, &ranking, sizeof(ranking));
}

static void describe(struct diff *diff)
{
	const struct comparison *comparison = &diff->comparison;
	const size_t *runs = comparison->runs;
	struct document *document = &diff->document;

	if (comparison->added == SIDES)
		document->title = g_strdup("One run a side, so the noise is not known");
	else
		document->title = g_strdup_printf(
			"The means of %zu and %zu runs; chance explains a change as large as the noise (95%%)",
			runs[BEFORE], runs[AFTER]);
	table_row(&document->facts);
	table_put(&document->facts, STYLE_COUNT, count_cell(runs[BEFORE]), "runs-before");
	table_put(&document->facts, STYLE_COUNT, count_cell(runs[AFTER]), "runs-after");
	table_put(&document->facts, STYLE_TEXT, text_cell(comparison->metrics.names[diff->sort]),
		  "sort");
	for (size_t i = 0; i < comparison->notes->len; i++)
		document_note(document, comparison->notes->pdata[i]);
}

static int run_diff(struct diff *diff)
{
	struct table *limits;
	int status = 0;

	if (!read_runs(diff) || !choose_sort(diff))
		return STATUS_ERROR;
	describe(diff);
	if (diff->line.tables & (1U << SECTION_WORKLOAD))
		build_workload(diff);
	for (enum section section = SECTION_SUMMARY; section < SECTIONS; section++) {
		if (diff->line.tables & (1U << section))
			build_section(diff, section);
	}
	if (diff->line.tables != UINT32_MAX)
		note_empty_tables(&diff->document);
	limits = document_table(&diff->document, "limits", g_strdup("Limits"));
	for (size_t i = 0; i < diff->gates->len; i++) {
		int verdict = gate_judge(diff->gates->pdata[i], &diff->comparison, limits);

		if (limits->count <= i) {
			for (size_t at = 0;
			     diff->comparison.cut && at < diff->comparison.notes->len; at++)
				complain("note: %s", (char *)diff->comparison.notes->pdata[at]);
			return STATUS_ERROR;
		}
		status = verdict > status ? verdict : status;
	}
	return output_document(diff->line.output, &diff->document, diff->line.format) ?
		       status :
		       STATUS_ERROR;
}

int cmd_diff(int argc, char **argv)
{
	struct diff diff = { .line = { .usage = usage,
				       .options = options,
				       .table_names = section_names,
				       .take = take_option,
				       .context = &diff } };
	int status;

	diff.gates = g_ptr_array_new_with_free_func(gate_destroy);
	comparison_init(&diff.comparison);
	document_init(&diff.document);
	status = parse_command_line(&diff.line, argc, argv);

	if (status == KEEP_GOING)
		status = run_diff(&diff);
	document_clear(&diff.document);
	comparison_clear(&diff.comparison);
	g_ptr_array_unref(diff.gates);
	g_ptr_array_unref(diff.line.operands);
	return status;
}

// SPDX-License-Identifier: MIT
/* tallytrace diff */
#include <getopt.h>
#include <stdlib.h>

#include <glib.h>

#include "cmd/commands.h"
#include "cmd/options.h"
#include "diff/comparison.h"
#include "diff/flames.h"
#include "diff/runs.h"
#include "diff/tables.h"
#include "diff/thresholds.h"
#include "diff/verdicts.h"
#include "render/render.h"
#include "table/flame.h"
#include "util/message.h"
#include "util/status.h"

#define TEXT_ROWS 10
#define PAGE_ROWS 50

enum {
	OPTION_VERSUS = OPTION_OWN,
	OPTION_FAIL_OVER,
	OPTION_BEYOND_NOISE
};

static const char usage[] =
	"Usage: tallytrace diff [OPTION...] BEFORE AFTER\n"
	"       tallytrace diff [OPTION...] BEFORE... --vs AFTER...\n"
	"\n"
	"Compares runs by name, in absolute counts. A run is a trace, or what report --json or\n"
	"stat --json wrote. With several a side, or a folder of them, it compares the means and\n"
	"shows the noise.\n"
	"\n"
	"      --fail-over [TABLE/NAME/]COUNTER=LIMIT\n"
	"                       exit with 1 if the workload's count, or that row's, grows by more\n"
	"                       than LIMIT, such as 5%, 20k or 2ms; NAME may have * and ?, and\n"
	"                       COUNTER may be count, elapsed or elapsed.p99; may be repeated\n"
	"      --beyond-noise   fail only if the noise cannot explain it, and say \"cannot tell\"\n"
	"                       if more runs are needed\n"
	"  -s, --sort COUNTER   compare this; the default is instructions, or cycles, or time\n"
	"  -t, --table NAME,... only the workload, or these tables of the report\n"
	"  -n, --limit N        rows in a table (10), with the rest added up; 0 for all\n"
	"      --symfs FOLDER   look here first for the sampled programs and libraries\n"
	"      --json, --csv    all rows and counters, for programs\n"
	"      --html           one page, with a flame graph of what the profiles differ by\n"
	"  -o, --output FILE    write to this file\n" NARROW_USAGE;

static const struct option options[] = { { "vs", no_argument, NULL, OPTION_VERSUS },
					 { "fail-over", required_argument, NULL, OPTION_FAIL_OVER },
					 { "beyond-noise", no_argument, NULL, OPTION_BEYOND_NOISE },
					 { "sort", required_argument, NULL, OPTION_SORT },
					 { "table", required_argument, NULL, OPTION_TABLE },
					 { "limit", required_argument, NULL, OPTION_LIMIT },
					 { "symfs", required_argument, NULL, OPTION_SYMFS },
					 { "json", no_argument, NULL, OPTION_JSON },
					 { "csv", no_argument, NULL, OPTION_CSV },
					 { "html", no_argument, NULL, OPTION_HTML },
					 { "output", required_argument, NULL, OPTION_OUTPUT },
					 NARROW_OPTIONS,
					 { "help", no_argument, NULL, OPTION_HELP },
					 {} };

struct diff {
	struct command_line line;
	bool has_versus;
	size_t versus; /* the operands before --vs */
	GPtrArray *thresholds;
	bool beyond_noise;
	struct comparison comparison;
	size_t sort;
	struct document document;
};

static bool take_option(void *context, int option, const char *argument)
{
	struct diff *diff = context;
	struct threshold *threshold;

	if (option == OPTION_VERSUS) {
		if (diff->has_versus) {
			complain("give --vs once");
			return false;
		}
		diff->has_versus = true;
		diff->versus = diff->line.operands->len;
		return true;
	}
	if (option == OPTION_BEYOND_NOISE) {
		diff->beyond_noise = true;
		return true;
	}
	threshold = threshold_parse(argument);
	if (!threshold)
		return false;
	comparison_want(&diff->comparison, threshold->counter);
	g_ptr_array_add(diff->thresholds, threshold);
	return true;
}

static bool find_runs(struct diff *diff, GPtrArray *paths)
{
	const GPtrArray *operands = diff->line.operands;
	size_t split = diff->has_versus ? diff->versus : 1;

	if (diff->has_versus ? !split || split == operands->len : operands->len != 2) {
		complain(
			"diff takes two traces or reports, or some on each side of --vs; see tallytrace diff --help");
		return false;
	}
	for (size_t i = 0; i < operands->len; i++) {
		if (!locate_runs(operands->pdata[i], paths))
			return false;
		if (i < split)
			diff->comparison.runs[BEFORE] = paths->len;
	}
	diff->comparison.runs[AFTER] = paths->len - diff->comparison.runs[BEFORE];
	return true;
}

static bool read_runs(struct diff *diff)
{
	struct analysis_options settings = { .symfs = diff->line.symfs,
					     .percentiles = true,
					     .narrowing = diff->line.narrowing };
	GPtrArray *paths = g_ptr_array_new_with_free_func(free);
	bool good = find_runs(diff, paths);

	if (diff->line.narrowing)
		diff->comparison.narrowing = diff->line.narrowing->text->str;
	if (diff->line.sort)
		comparison_want(&diff->comparison, diff->line.sort);
	for (size_t i = 0; good && i < paths->len; i++)
		good = read_run(&diff->comparison, paths->pdata[i], &settings);
	comparison_finish(&diff->comparison);
	g_ptr_array_unref(paths);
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
	sort = quantity_require(comparison,
				diff->line.sort ?: shared.names[metric_default(&shared)]);
	diff->sort = (size_t)sort;
	return sort >= 0;
}

static bool bind_thresholds(struct diff *diff)
{
	struct comparison *comparison = &diff->comparison;

	for (size_t i = 0; i < diff->thresholds->len; i++) {
		if (threshold_bind(diff->thresholds->pdata[i], comparison))
			continue;
		/* The row may be in the part that is missing. */
		for (size_t at = 0; comparison->cut && at < comparison->notes->len; at++)
			complain("note: %s", (char *)comparison->notes->pdata[at]);
		return false;
	}
	return true;
}

static int run_diff(struct diff *diff)
{
	bool page = diff->line.format == FORMAT_HTML;
	size_t limit = row_limit(&diff->line, page ? PAGE_ROWS : TEXT_ROWS);
	int status;

	if (diff->beyond_noise && !diff->thresholds->len) {
		complain("--beyond-noise is about limits; set one with --fail-over");
		return STATUS_ERROR;
	}
	if (page && refuse_terminal(&diff->line, "the page"))
		return STATUS_ERROR;
	if (page)
		diff->comparison.flames = g_ptr_array_new_with_free_func(flame_destroy);
	if (!read_runs(diff) || !choose_sort(diff) || !bind_thresholds(diff))
		return STATUS_ERROR;
	diff_tables(&diff->document, &(struct diff_shape){ .comparison = &diff->comparison,
							   .sort = diff->sort,
							   .sort_given = diff->line.sort,
							   .tables = diff->line.tables,
							   .limit = limit });
	if (page)
		add_flame_differences(&diff->document, &diff->comparison);
	status = judge_thresholds(&(struct judging){ .comparison = &diff->comparison,
						     .thresholds = diff->thresholds,
						     .beyond_noise = diff->beyond_noise,
						     .limit = limit },
				  document_table(&diff->document, "limits", g_strdup("Limits")));
	return render_document(diff->line.output, &diff->document, diff->line.format) ?
		       status :
		       STATUS_ERROR;
}

int cmd_diff(int argc, char **argv)
{
	struct diff diff = { .line = { .usage = usage,
				       .options = options,
				       .table_names = section_names(),
				       .take = take_option,
				       .context = &diff } };
	int status;

	diff.thresholds = g_ptr_array_new_with_free_func(threshold_destroy);
	comparison_init(&diff.comparison);
	document_init(&diff.document);
	status = parse_command_line(&diff.line, argc, argv);

	if (status == KEEP_GOING)
		status = run_diff(&diff);
	document_clear(&diff.document);
	comparison_clear(&diff.comparison);
	g_ptr_array_unref(diff.thresholds);
	command_line_clear(&diff.line);
	return status;
}

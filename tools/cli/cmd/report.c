// SPDX-License-Identifier: MIT
/* tallytrace report */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "analysis/pass.h"
#include "cmd/commands.h"
#include "cmd/options.h"
#include "cmd/profile-options.h"
#include "passes/charts.h"
#include "passes/flames.h"
#include "passes/report.h"
#include "passes/timeline.h"
#include "render/render.h"
#include "util/status.h"

#define USAGE_WIDTH   90
#define USAGE_INDENT  22
#define TEXT_ROWS     10
#define PAGE_ROWS     50
#define WORST_DEFAULT 5
#define WORST_MAX     1000

enum {
	OPTION_WORST = OPTION_AFTER_PROFILE
};

struct choices {
	size_t worst;
	struct profile_options profile;
};

/* The names of the tables come between these two. */
static const char usage_head[] =
	"Usage: tallytrace report [OPTION...] [TRACE]\n"
	"\n"
	"Shows what each thread, process, system call, interrupt, span and sampled symbol cost.\n"
	"\n"
	"  -s, --sort COUNTER   rank by this, or by elapsed (time with its waits);\n"
	"                       the default is instructions, or cycles, or time\n"
	"  -t, --table NAME,... only these of";
static const char usage_tail[] =
	"\n"
	"  -n, --limit N        rows in a table, with the rest added up; 0 for all\n"
	"      --worst N        how many of the worst calls, spans and interrupts (5)\n"
	"      --symfs FOLDER   look here first for the sampled programs and libraries\n"
	"      --json, --csv    all rows and columns, for programs\n"
	"      --html           one page with a timeline and charts, which needs no other file\n"
	"  -o, --output FILE    write to this file\n" NARROW_USAGE PROFILE_USAGE;

static const struct option options[] = { { "sort", required_argument, NULL, OPTION_SORT },
					 { "table", required_argument, NULL, OPTION_TABLE },
					 { "limit", required_argument, NULL, OPTION_LIMIT },
					 { "worst", required_argument, NULL, OPTION_WORST },
					 { "symfs", required_argument, NULL, OPTION_SYMFS },
					 { "json", no_argument, NULL, OPTION_JSON },
					 { "csv", no_argument, NULL, OPTION_CSV },
					 { "html", no_argument, NULL, OPTION_HTML },
					 { "output", required_argument, NULL, OPTION_OUTPUT },
					 NARROW_OPTIONS,
					 PROFILE_OPTIONS,
					 { "help", no_argument, NULL, OPTION_HELP },
					 {} };

static char *make_usage(const char *const *tables)
{
	GString *usage = g_string_new(usage_head);

	for (size_t i = 0; tables[i]; i++) {
		const char *joint = !tables[i + 1] ? "" : tables[i + 2] ? "," : " and";
		size_t column = strlen(strrchr(usage->str, '\n') + 1);

		if (column + 1 + strlen(tables[i]) + strlen(joint) > USAGE_WIDTH)
			g_string_append_printf(usage, "\n%*s", USAGE_INDENT, "");
		g_string_append_printf(usage, " %s%s", tables[i], joint);
	}
	return g_string_free(g_string_append(usage, usage_tail), false);
}

static bool take_choice(void *context, int option, const char *argument)
{
	struct choices *choices = context;

	return take_profile_option(&choices->profile, option, argument) ||
	       parse_number("--worst", argument, WORST_MAX, &choices->worst);
}

static bool write_report(const struct command_line *line, struct analysis *analysis)
{
	bool page = line->format == FORMAT_HTML;
	struct report_shape shape = { .tables = line->tables,
				      .limit = row_limit(line, page ? PAGE_ROWS : TEXT_ROWS),
				      .for_people = page || line->format == FORMAT_TEXT };
	struct document document;
	bool good;

	document_init(&document);
	build_report(&document, analysis, &shape);
	if (page) {
		add_charts(&document, analysis);
		add_flames(&document, analysis);
	}
	good = (!page || add_timeline(&document, analysis)) &&
	       render_document(line->output, &document, line->format);
	document_clear(&document);
	return good;
}

static bool report(const struct command_line *line, const struct choices *choices)
{
	bool page = line->format == FORMAT_HTML;
	struct analysis_options settings = { .sort = line->sort,
					     .symfs = line->symfs,
					     .worst = choices->worst,
					     .percentiles = true,
					     .narrowing = line->narrowing };
	struct analysis *analysis;
	char *folder;
	bool good;

	if (page && refuse_terminal(line, "the page"))
		return false;
	folder = operand_trace(line, "report");
	analysis = folder ? analysis_open(folder, &settings) : NULL;
	if (analysis) {
		report_add_passes(analysis);
		profile_configure(analysis, &choices->profile);
	}
	if (analysis && page)
		analysis_add_pass(analysis, &charts_pass, NULL);
	good = analysis && analysis_run(analysis) && write_report(line, analysis);
	analysis_destroy(analysis);
	free(folder);
	return good;
}

int cmd_report(int argc, char **argv)
{
	char *usage = make_usage(report_table_names());
	struct choices choices = { .worst = WORST_DEFAULT };
	struct command_line line = { .usage = usage,
				     .options = options,
				     .table_names = report_table_names(),
				     .like_perf_report = true,
				     .take = take_choice,
				     .context = &choices };
	int status = parse_command_line(&line, argc, argv);

	if (status == KEEP_GOING)
		status = report(&line, &choices) ? 0 : STATUS_ERROR;
	command_line_clear(&line);
	free(usage);
	return status;
}

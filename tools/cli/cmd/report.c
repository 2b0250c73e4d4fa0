// SPDX-License-Identifier: MIT
/* tallytrace report */
#include <getopt.h>
#include <stdlib.h>

#include <glib.h>

#include "cmd/commands.h"
#include "cmd/options.h"
#include "passes/charts.h"
#include "passes/costs.h"
#include "render/html.h"
#include "render/output.h"
#include "render/render.h"
#include "util/status.h"

#define TEXT_ROWS     10
#define PAGE_ROWS     50
#define WORST_DEFAULT 5
#define WORST_MAX     1000

enum {
	OPTION_WORST = OPTION_OWN
};

static const char usage[] =
	"Usage: tallytrace report [OPTION...] [TRACE]\n"
	"\n"
	"Shows what each thread, process, system call, interrupt, span and sampled symbol cost.\n"
	"\n"
	"  -s, --sort COUNTER   rank by this; the default is instructions, or cycles, or time\n"
	"  -t, --table NAME,... only these of summary, tracer, cpus, threads, processes, syscalls,\n"
	"                       interrupts, spans, symbols and worst\n"
	"  -n, --limit N        rows in a table, with the rest added up; 0 for all\n"
	"      --worst N        how many of the worst calls, spans and interrupts (5)\n"
	"      --symfs FOLDER   look here first for the sampled programs and libraries\n"
	"      --json, --csv    all rows and columns, for programs\n"
	"      --html           one page with charts, which needs no other file\n"
	"  -o, --output FILE    write to this file\n";

static const struct option options[] = { { "sort", required_argument, NULL, OPTION_SORT },
					 { "table", required_argument, NULL, OPTION_TABLE },
					 { "limit", required_argument, NULL, OPTION_LIMIT },
					 { "worst", required_argument, NULL, OPTION_WORST },
					 { "symfs", required_argument, NULL, OPTION_SYMFS },
					 { "json", no_argument, NULL, OPTION_JSON },
					 { "csv", no_argument, NULL, OPTION_CSV },
					 { "html", no_argument, NULL, OPTION_HTML },
					 { "output", required_argument, NULL, OPTION_OUTPUT },
					 { "help", no_argument, NULL, OPTION_HELP },
					 {} };

static bool take_worst(void *worst, int option, const char *argument)
{
	(void)option;
	return parse_number("--worst", argument, WORST_MAX, worst);
}

static bool write_report(const struct command_line *line, const struct rates *rates)
{
	bool page = line->format == FORMAT_HTML;
	struct report_shape shape = { .tables = line->tables,
				      .limit = row_limit(line, page ? PAGE_ROWS : TEXT_ROWS),
				      .for_people = page || line->format == FORMAT_TEXT };
	struct document document;
	struct output output;
	bool good = false;

	document_init(&document);
	build_report(&document, rates->analysis, &shape);
	if (!page) {
		good = render_document(line->output, &document, line->format);
	} else if (output_open(&output, line->output)) {
		write_page(output.file, &document, rates);
		good = output_close(&output);
	}
	document_clear(&document);
	return good;
}

static bool report(const struct command_line *line, size_t worst)
{
	bool page = line->format == FORMAT_HTML;
	struct rates rates = {};
	struct analysis_options settings = { .sort = line->sort,
					     .symfs = line->symfs,
					     .worst = worst,
					     .percentiles = true,
					     .on_step = page ? rates_add : NULL,
					     .observer = &rates };
	struct analysis *analysis;
	char *folder;
	bool good;

	if (page && refuse_terminal(line, "the page"))
		return false;
	folder = operand_trace(line, "report");
	analysis = folder ? analysis_open(folder, &settings) : NULL;
	rates.analysis = analysis;
	rates.cpus = g_ptr_array_new_with_free_func(free);
	good = analysis && analysis_run(analysis) && write_report(line, &rates);
	rates_clear(&rates);
	analysis_destroy(analysis);
	free(folder);
	return good;
}

int cmd_report(int argc, char **argv)
{
	size_t worst = WORST_DEFAULT;
	struct command_line line = { .usage = usage,
				     .options = options,
				     .table_names = report_table_names,
				     .like_perf_report = true,
				     .take = take_worst,
				     .context = &worst };
	int status = parse_command_line(&line, argc, argv);

	if (status == KEEP_GOING)
		status = report(&line, worst) ? 0 : STATUS_ERROR;
	g_ptr_array_unref(line.operands);
	return status;
}

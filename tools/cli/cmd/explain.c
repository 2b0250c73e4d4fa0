// SPDX-License-Identifier: MIT
/* tallytrace explain */
#include <getopt.h>
#include <stdlib.h>

#include <glib.h>

#include "analysis/analysis.h"
#include "cmd/commands.h"
#include "cmd/options.h"
#include "passes/explain.h"
#include "passes/find-instance.h"
#include "render/render.h"
#include "table/table.h"
#include "trace/locate.h"
#include "util/message.h"
#include "util/status.h"

#define TEXT_EVENTS 50

static const char usage[] =
	"Usage: tallytrace explain [OPTION...] TRACE [INSTANCE|NAME]\n"
	"\n"
	"Shows where the time of one system call, span or interrupt went, through the threads that\n"
	"it waited for, and then its events. It takes the one with this number in the report, or\n"
	"the worst of this name, or else the call that fired the snapshot, or else the worst call.\n"
	"\n"
	"  -s, --sort COUNTER   what \"worst\" goes by: a counter, time (on a CPU) or elapsed;\n"
	"                       the default is instructions, or cycles, or time\n"
	"  -n, --limit N        events, and pieces of the critical path, to show (50); 0 for all\n"
	"      --symfs FOLDER   look here first for the programs and libraries in stacks\n"
	"      --json, --csv    for programs\n"
	"  -o, --output FILE    write to this file\n";

static const struct option options[] = { { "sort", required_argument, NULL, OPTION_SORT },
					 { "limit", required_argument, NULL, OPTION_LIMIT },
					 { "symfs", required_argument, NULL, OPTION_SYMFS },
					 { "json", no_argument, NULL, OPTION_JSON },
					 { "csv", no_argument, NULL, OPTION_CSV },
					 { "output", required_argument, NULL, OPTION_OUTPUT },
					 { "help", no_argument, NULL, OPTION_HELP },
					 {} };

static bool run_explain(const struct command_line *line)
{
	const char *word = line->operands->len > 1 ? line->operands->pdata[1] : NULL;
	struct analysis_options settings = { .sort = line->sort, .symfs = line->symfs };
	struct explanation *explanation = NULL;
	const struct instance *instance;
	struct document document;
	struct analysis *analysis;
	char *folder;
	bool good;

	if (line->operands->len < 1 || line->operands->len > 2) {
		complain(
			"explain takes a trace, and then at most one instance or name; see tallytrace explain --help");
		return false;
	}
	document_init(&document);
	folder = locate_trace(line->operands->pdata[0]);
	analysis = folder ? analysis_open(folder, &settings) : NULL;
	instance = analysis ? find_instance(analysis, word, &document) : NULL;
	if (instance) {
		analysis_drop_counts(analysis);
		explanation = explain_instance(&document, analysis, instance,
					       row_limit(line, TEXT_EVENTS));
	}
	good = instance && render_document(line->output, &document, line->format);
	document_clear(&document);
	explanation_destroy(explanation);
	analysis_destroy(analysis);
	free(folder);
	return good;
}

int cmd_explain(int argc, char **argv)
{
	struct command_line line = { .usage = usage, .options = options };
	int status = parse_command_line(&line, argc, argv);

	if (status == KEEP_GOING)
		status = run_explain(&line) ? 0 : STATUS_ERROR;
	g_ptr_array_unref(line.operands);
	return status;
}

// SPDX-License-Identifier: MIT
/* tallytrace export */
#include <getopt.h>
#include <stdlib.h>

#include <glib.h>

#include "analysis/analysis.h"
#include "cmd/commands.h"
#include "cmd/options.h"
#include "passes/perfetto.h"
#include "render/output.h"
#include "util/message.h"
#include "util/status.h"

enum {
	OPTION_PERFETTO = OPTION_OWN,
	OPTION_KEEP_CLOCK
};

static const char usage[] =
	"Usage: tallytrace export --perfetto [OPTION...] TRACE\n"
	"\n"
	"Writes a timeline of threads, wake-ups, calls, interrupts, spans and counters.\n"
	"\n"
	"      --perfetto       as JSON that ui.perfetto.dev opens\n"
	"      --keep-clock     give times by the trace's own clock, CLOCK_MONOTONIC, and not from 0\n"
	"  -o, --output FILE    write to this file\n";

static const struct option options[] = { { "perfetto", no_argument, NULL, OPTION_PERFETTO },
					 { "keep-clock", no_argument, NULL, OPTION_KEEP_CLOCK },
					 { "output", required_argument, NULL, OPTION_OUTPUT },
					 { "help", no_argument, NULL, OPTION_HELP },
					 {} };

struct choices {
	bool perfetto, keep_clock;
};

static bool export(const struct command_line *line, bool keep_clock)
{
	struct analysis_options settings = {};
	char *folder = operand_trace(line, "export");
	struct analysis *analysis = folder ? analysis_open(folder, &settings) : NULL;
	struct output output;
	bool good = analysis && analysis_run(analysis) && output_open(&output, line->output);

	for (size_t i = 0; good && i < analysis->notes->len; i++)
		complain("note: %s", (char *)analysis->notes->pdata[i]);
	if (good)
		analysis_drop_counts(analysis);
	if (good && perfetto_write(output.file, analysis, keep_clock)) {
		good = output_close(&output);
	} else if (good) {
		output_discard(&output);
		good = false;
	}
	analysis_destroy(analysis);
	free(folder);
	return good;
}

static bool take_choice(void *context, int option, const char *argument G_GNUC_UNUSED)
{
	struct choices *choices = context;

	choices->perfetto |= option == OPTION_PERFETTO;
	choices->keep_clock |= option == OPTION_KEEP_CLOCK;
	return true;
}

int cmd_export(int argc, char **argv)
{
	struct choices choices = {};
	struct command_line line = {
		.usage = usage, .options = options, .take = take_choice, .context = &choices
	};
	int status = parse_command_line(&line, argc, argv);

	if (status == KEEP_GOING && !choices.perfetto) {
		complain("export needs a format: --perfetto");
		status = STATUS_ERROR;
	}
	if (status == KEEP_GOING)
		status = !refuse_terminal(&line, "the timeline") &&
					 export(&line, choices.keep_clock) ?
				 0 :
				 STATUS_ERROR;
	g_ptr_array_unref(line.operands);
	return status;
}

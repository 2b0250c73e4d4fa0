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
	OPTION_PERFETTO = OPTION_OWN
};

static const char usage[] = "Usage: tallytrace export --perfetto [-o FILE] TRACE\n"
			    "\n"
			    "Writes a timeline of threads, calls, interrupts, spans and counters.\n"
			    "\n"
			    "      --perfetto       as JSON that ui.perfetto.dev opens\n"
			    "  -o, --output FILE    write to this file\n";

static const struct option options[] = { { "perfetto", no_argument, NULL, OPTION_PERFETTO },
					 { "output", required_argument, NULL, OPTION_OUTPUT },
					 { "help", no_argument, NULL, OPTION_HELP },
					 {} };

static bool export(const struct command_line *line)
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
	if (good && perfetto_write(output.file, analysis)) {
		good = output_close(&output);
	} else if (good) {
		output_discard(&output);
		good = false;
	}
	analysis_destroy(analysis);
	free(folder);
	return good;
}

static bool take_perfetto(void *chosen, int option, const char *argument)
{
	(void)option;
	(void)argument;
	*(bool *)chosen = true;
	return true;
}

int cmd_export(int argc, char **argv)
{
	bool perfetto = false;
	struct command_line line = {
		.usage = usage, .options = options, .take = take_perfetto, .context = &perfetto
	};
	int status = parse_command_line(&line, argc, argv);

	if (status == KEEP_GOING && !perfetto) {
		complain("export needs a format: --perfetto");
		status = STATUS_ERROR;
	}
	if (status == KEEP_GOING)
		status = !refuse_terminal(&line, "the timeline") && export(&line) ? 0 :
										    STATUS_ERROR;
	g_ptr_array_unref(line.operands);
	return status;
}

// SPDX-License-Identifier: MIT
/* tallytrace export */
#include <getopt.h>
#include <stdlib.h>

#include <glib.h>

#include "analysis/analysis.h"
#include "cmd/commands.h"
#include "cmd/options.h"
#include "cmd/profile-options.h"
#include "passes/folded.h"
#include "passes/perfetto.h"
#include "passes/pprof.h"
#include "render/output.h"
#include "util/message.h"
#include "util/status.h"

enum {
	OPTION_PERFETTO = OPTION_AFTER_PROFILE,
	OPTION_FOLDED,
	OPTION_PPROF,
	OPTION_KEEP_CLOCK,
	OPTION_COUNTER,
	OPTION_OFF_CPU
};

static const char usage[] =
	"Usage: tallytrace export --perfetto|--folded|--pprof [OPTION...] TRACE\n"
	"\n"
	"Writes a timeline, or a profile, for another program.\n"
	"\n"
	"      --perfetto       threads, wake-ups, calls, interrupts, spans and counters, as JSON\n"
	"                       that ui.perfetto.dev opens\n"
	"      --keep-clock     give times by the trace's own clock, CLOCK_MONOTONIC, and not from 0\n"
	"      --folded         folded stacks, for flamegraph.pl\n"
	"      --pprof          stacks with every counter, for pprof\n"
	"      --counter NAME   weigh stacks by this counter, or by samples, and not by periods\n"
	"      --off-cpu        weigh them by the nanoseconds that threads were blocked\n"
	"      --symfs FOLDER   look here first for the sampled programs and libraries\n"
	"  -o, --output FILE    write to this file\n" NARROW_USAGE PROFILE_USAGE;

static const struct option options[] = { { "perfetto", no_argument, NULL, OPTION_PERFETTO },
					 { "keep-clock", no_argument, NULL, OPTION_KEEP_CLOCK },
					 { "folded", no_argument, NULL, OPTION_FOLDED },
					 { "pprof", no_argument, NULL, OPTION_PPROF },
					 { "counter", required_argument, NULL, OPTION_COUNTER },
					 { "off-cpu", no_argument, NULL, OPTION_OFF_CPU },
					 { "symfs", required_argument, NULL, OPTION_SYMFS },
					 { "output", required_argument, NULL, OPTION_OUTPUT },
					 NARROW_OPTIONS,
					 PROFILE_OPTIONS,
					 { "help", no_argument, NULL, OPTION_HELP },
					 {} };

struct choices {
	int format; /* its option, or 0 */
	bool keep_clock, off_cpu;
	const char *counter;
	struct profile_options profile;
};

static bool write_profile(FILE *out, const struct analysis *analysis, const struct choices *choices)
{
	g_autoptr(GArray) values = profile_values(analysis);
	const struct profile_value *value = profile_value_choose(analysis, values, choices->counter,
								 choices->off_cpu);

	if (!value)
		return false;
	if (choices->format == OPTION_PPROF)
		return pprof_write(out, analysis, values, value);
	folded_write(out, value);
	return true;
}

static bool write_format(FILE *out, struct analysis *analysis, const struct choices *choices)
{
	if (choices->format != OPTION_PERFETTO)
		return write_profile(out, analysis, choices);
	analysis_drop_counts(analysis);
	return perfetto_write(out, analysis, choices->keep_clock);
}

static bool export(const struct command_line *line, const struct choices *choices)
{
	struct analysis_options settings = { .symfs = line->symfs, .narrowing = line->narrowing };
	char *folder = operand_trace(line, "export");
	struct analysis *analysis = folder ? analysis_open(folder, &settings) : NULL;
	struct output output;
	bool good;

	if (analysis && choices->format != OPTION_PERFETTO) {
		analysis_add_pass(analysis, &profile_pass, NULL);
		profile_configure(analysis, &choices->profile);
	}
	good = analysis && analysis_run(analysis) && output_open(&output, line->output);
	for (size_t i = 0; good && i < analysis->notes->len; i++)
		complain("note: %s", (char *)analysis->notes->pdata[i]);
	if (good && write_format(output.file, analysis, choices)) {
		good = output_close(&output);
	} else if (good) {
		output_discard(&output);
		good = false;
	}
	analysis_destroy(analysis);
	free(folder);
	return good;
}

static bool take_choice(void *context, int option, const char *argument)
{
	struct choices *choices = context;
	bool is_format = option >= OPTION_PERFETTO && option <= OPTION_PPROF;

	if (is_format && choices->format && choices->format != option) {
		complain("give only one format");
		return false;
	}
	choices->format = is_format ? option : choices->format;
	choices->counter = option == OPTION_COUNTER ? argument : choices->counter;
	choices->keep_clock |= option == OPTION_KEEP_CLOCK;
	choices->off_cpu |= option == OPTION_OFF_CPU;
	choices->profile.by_thread |= option == OPTION_PPROF;
	take_profile_option(&choices->profile, option, argument);
	return true;
}

static bool check_choices(const struct command_line *line, const struct choices *choices)
{
	const struct profile_options *profile = &choices->profile;
	bool is_timeline = choices->format == OPTION_PERFETTO;

	if (!choices->format)
		complain("export needs a format: --perfetto, --folded or --pprof");
	else if (is_timeline && (choices->counter || choices->off_cpu || profile->span ||
				 profile->event || profile->function))
		complain(
			"--counter, --off-cpu, --span, --event and --function are for --folded and --pprof");
	else if (!is_timeline && choices->keep_clock)
		complain("--keep-clock is for --perfetto");
	else if (choices->counter && choices->off_cpu)
		complain("give --counter or --off-cpu, not both");
	else
		return choices->format == OPTION_FOLDED ||
		       !refuse_terminal(line, is_timeline ? "the timeline" : "the profile");
	return false;
}

int cmd_export(int argc, char **argv)
{
	struct choices choices = { .profile.by_comm = true };
	struct command_line line = {
		.usage = usage, .options = options, .take = take_choice, .context = &choices
	};
	int status = parse_command_line(&line, argc, argv);

	if (status == KEEP_GOING)
		status = check_choices(&line, &choices) && export(&line, &choices) ? 0 :
										     STATUS_ERROR;
	command_line_clear(&line);
	return status;
}

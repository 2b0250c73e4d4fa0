// SPDX-License-Identifier: MIT
/* tallytrace doctor */
#include <getopt.h>

#include <glib.h>

#include "cmd/commands.h"
#include "cmd/options.h"
#include "doctor/checks.h"
#include "util/status.h"

enum {
	OPTION_VERIFY = OPTION_OWN
};

static const char usage[] =
	"Usage: tallytrace doctor [--verify] [COUNTER...]\n"
	"\n"
	"Checks permissions, lockdown, the module, the free counter slots, and whether each COUNTER\n"
	"counts a known piece of work on every CPU. The default is cycles, instructions and\n"
	"page-faults. Exits with 1 if it finds a problem.\n"
	"\n"
	"  --verify  compare the module's values of each COUNTER with perf's own, on every CPU\n";

static const struct option options[] = { { "verify", no_argument, NULL, OPTION_VERIFY },
					 { "help", no_argument, NULL, OPTION_HELP },
					 {} };

static bool take_verify(void *verifying, int option __attribute__((unused)),
			const char *argument __attribute__((unused)))
{
	*(bool *)verifying = true;
	return true;
}

int cmd_doctor(int argc, char **argv)
{
	bool verifying = false;
	struct command_line line = {
		.usage = usage, .options = options, .take = take_verify, .context = &verifying
	};
	int status = parse_command_line(&line, argc, argv);

	if (status == KEEP_GOING)
		status = doctor_run(line.operands, verifying);
	g_ptr_array_unref(line.operands);
	return status;
}

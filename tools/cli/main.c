// SPDX-License-Identifier: MIT
/* Finds the subcommand and runs it. */
#include <stdio.h>
#include <string.h>

#include "report/report.h"

/* A command that is not linked in is left out. */
#pragma weak cmd_report
#pragma weak cmd_explain
#pragma weak cmd_diff
#pragma weak cmd_export

static int cmd_help(int argc, char **argv);
static int cmd_version(int argc, char **argv);

/* @run gets the arguments from the subcommand's name on, and returns the exit status. */
static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "report", cmd_report, "Show what each thread, call, interrupt and span cost" },
	{ "explain", cmd_explain, "Show one instance from a report, event by event" },
	{ "diff", cmd_diff, "Compare two runs" },
	{ "export", cmd_export, "Convert a trace to a timeline for Perfetto" },
	{ "help", cmd_help, "Show this list" },
	{ "version", cmd_version, "Show the version" },
	{}
};

static void usage(FILE *out)
{
	fputs("Usage: tallytrace COMMAND [ARGUMENT...]\n\n", out);
	for (const struct command *command = commands; command->name; command++) {
		if (command->run)
			fprintf(out, "  %-9s%s\n", command->name, command->summary);
	}
	fputs("\nEach command has a --help, and a manual page: man tallytrace-COMMAND\n", out);
}

static int cmd_help(int argc __attribute__((unused)), char **argv __attribute__((unused)))
{
	usage(stdout);
	return 0;
}

static int cmd_version(int argc __attribute__((unused)), char **argv __attribute__((unused)))
{
	puts("tallytrace " TALLYTRACE_VERSION);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		usage(stderr);
		return 2;
	}
	for (const struct command *command = commands; command->name; command++) {
		if (command->run && !strcmp(command->name, argv[1]))
			return command->run(argc - 1, argv + 1);
	}
	fprintf(stderr, "tallytrace: no command is called '%s'\n", argv[1]);
	return 2;
}

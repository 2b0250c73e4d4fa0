// SPDX-License-Identifier: MIT
/* Finds the subcommand and runs it. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "cmd/commands.h"
#include "util/memory.h"
#include "util/message.h"
#include "util/status.h"
#include "util/suggest.h"

static int cmd_help(int argc, char **argv);
static int cmd_version(int argc, char **argv);

/* @run gets the arguments from the subcommand's name on, and returns the exit status. */
static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = { { "record", cmd_record, "Trace a command, a process or the whole system" },
		 { "report", cmd_report, "Show what each thread, call, interrupt and span cost" },
		 { "explain", cmd_explain, "Show one instance from a report, event by event" },
		 { "diff", cmd_diff, "Compare two runs" },
		 { "export", cmd_export, "Convert a trace for Perfetto, flamegraph.pl or pprof" },
		 { "stat", cmd_stat, "Count by thread, cgroup, call or CPU, with no trace" },
		 { "top", cmd_companion,
		   "Show who is using the CPUs now, and who is kept waiting" },
		 { "serve", cmd_companion, "Serve the same as metrics for Prometheus" },
		 { "list", cmd_list, "List this machine's events and counters" },
		 { "doctor", cmd_doctor, "Check that this machine can trace and count" },
		 { "help", cmd_help, "Show this list, or a command's options" },
		 { "version", cmd_version, "Show the version" },
		 {} };

/* These commands of perf have no namesake here, so the error says what to use in their place. */
static const struct {
	const char *name, *instead;
} perf_commands[] = {
	{ "script", "babeltrace2 TRACE prints the events" },
	{ "trace", "tallytrace record takes the system calls, and babeltrace2 TRACE prints them" },
	{ "probe", "use tallytrace record --probe PLACE" },
	{ "sched",
	  "tallytrace record takes the scheduler's events; see tallytrace report -t threads" },
	{ "timechart", "use tallytrace export --perfetto" },
	{ "annotate", "samples are resolved to source lines; see tallytrace report -t lines" },
};

static void usage(FILE *out)
{
	fputs("Usage: tallytrace COMMAND [ARGUMENT...]\n\n", out);
	for (const struct command *command = commands; command->name; command++)
		fprintf(out, "  %-9s%s\n", command->name, command->summary);
	fputs("\nTo begin:\n"
	      "  sudo tallytrace record -o before -- ./server --once\n"
	      "  tallytrace report before\n"
	      "\nEach command has a --help, and a manual page: man tallytrace-COMMAND\n",
	      out);
}

/* Returns NULL after an error message. */
static const struct command *find(const char *word)
{
	const char *name = word;
	GPtrArray *names;
	char *hint;

	if (!strcmp(word, "-h") || !strcmp(word, "--help"))
		name = "help";
	else if (!strcmp(word, "--version"))
		name = "version";
	for (const struct command *command = commands; command->name; command++) {
		if (!strcmp(command->name, name))
			return command;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(perf_commands); i++) {
		if (!strcmp(perf_commands[i].name, name)) {
			complain("there is no command \"%s\"; %s", word, perf_commands[i].instead);
			return NULL;
		}
	}
	names = g_ptr_array_new();
	for (const struct command *command = commands; command->name; command++)
		g_ptr_array_add(names, (void *)command->name);
	hint = suggestion(word, names);
	complain("there is no command \"%s\"; %s", word, hint);
	free(hint);
	g_ptr_array_unref(names);
	return NULL;
}

static int cmd_help(int argc, char **argv)
{
	const struct command *command = argc > 1 ? find(argv[1]) : NULL;

	if (argc > 1 && !command)
		return STATUS_ERROR;
	if (command && command->run != cmd_help && command->run != cmd_version)
		return command->run(2, (char *[]){ argv[1], "--help", NULL });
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
	const struct command *command;
	int status;

	memory_catch_exhaustion();
	command = argc > 1 ? find(argv[1]) : NULL;

	if (argc < 2)
		usage(stderr);
	if (!command)
		return STATUS_ERROR;
	status = command->run(argc - 1, argv + 1);
	if (!status && (fflush(stdout) || ferror(stdout))) {
		complain("cannot write the output: %s", strerror(errno));
		return STATUS_ERROR;
	}
	return status;
}

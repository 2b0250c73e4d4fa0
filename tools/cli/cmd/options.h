/* SPDX-License-Identifier: MIT */
/* The command-line options that the reading commands share. */
#ifndef TALLYTRACE_CMD_OPTIONS_H
#define TALLYTRACE_CMD_OPTIONS_H

#include <getopt.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <glib.h>

#include "cmd/narrow-options.h"
#include "render/render.h"

/* These are the values in a command's table of struct option. Its own start at OPTION_OWN. */
enum {
	OPTION_OPERAND = 1, /* getopt() gives operands in their order, as this option */
	OPTION_HELP = 'h',
	OPTION_LIMIT = 'n',
	OPTION_OUTPUT = 'o',
	OPTION_SORT = 's',
	OPTION_TABLE = 't',
	OPTION_JSON = 256,
	OPTION_CSV,
	OPTION_HTML,
	OPTION_SYMFS,
	OPTION_THREADS,
	OPTION_OWN,
};

struct command_line {
	const char *usage;
	const struct option *options;
	const char *const *table_names; /* ends with NULL */
	/* Takes an option from OPTION_OWN on. Returns false after an error message. */
	bool (*take)(void *context, int option, const char *argument);
	void *context;
	bool like_perf_report; /* the options of perf report are understood too */

	/* parse_command_line() sets the rest. */
	enum format format;
	const char *output, *sort, *symfs;
	uint32_t tables; /* a bit for each of @table_names that is wanted */
	size_t limit;
	bool has_limit;
	struct narrowing *narrowing; /* or NULL */
	GPtrArray *operands;
};

/* Returns KEEP_GOING, or the status to exit with after the help or an error message. */
int parse_command_line(struct command_line *line, int argc, char **argv);
/* Call it after parse_command_line(), whatever that returned. */
void command_line_clear(struct command_line *line);
bool parse_number(const char *option, const char *text, size_t max, size_t *number);
/* Returns the limit that was given. The default is none for JSON and CSV, and else @for_people. */
size_t row_limit(const struct command_line *line, size_t for_people);
/* Returns the trace that the operand names, or DEFAULT_TRACE; or NULL after an error message. */
char *operand_trace(const struct command_line *line, const char *command);
/* Prints an error message, and returns true, if @what would be written to a terminal. */
bool refuse_terminal(const struct command_line *line, const char *what);

#endif

/* SPDX-License-Identifier: MIT */
/* The command-line options that the reading commands share. */
#ifndef TALLYTRACE_CMD_OPTIONS_H
#define TALLYTRACE_CMD_OPTIONS_H

#include <getopt.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <glib.h>

#include "render/render.h"

/* The values for a command's table of struct option. Its own start at OPTION_OWN. */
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
	/* Takes an option from OPTION_OWN on; false after a complaint. */
	bool (*take)(void *context, int option, const char *argument);
	void *context;
	bool like_perf_report; /* whose options are then understood too */

	/* The results. */
	enum format format;
	const char *output, *sort, *symfs;
	uint32_t tables; /* a bit for each of @table_names that is wanted */
	size_t limit;
	bool has_limit;
	GPtrArray *operands;
};

/* KEEP_GOING, or the status to exit with after the help or a complaint. */
int parse_command_line(struct command_line *line, int argc, char **argv);
bool parse_number(const char *option, const char *text, size_t max, size_t *number);
/* The limit that was given; or else none for programs, and @for_people for people. */
size_t row_limit(const struct command_line *line, size_t for_people);
/* The one trace that the operands name, or else DEFAULT_TRACE; NULL after a complaint. */
char *operand_trace(const struct command_line *line, const char *command);
/* Complains, and returns true, if @what would be written to a terminal. */
bool refuse_terminal(const struct command_line *line, const char *what);

#endif

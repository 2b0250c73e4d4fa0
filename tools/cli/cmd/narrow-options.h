/* SPDX-License-Identifier: MIT */
/* The options that narrow a question to a part of the trace, with the meanings that perf gives them. */
/* checkpatch: ignore COMPLEX_MACRO: a list cannot be put in parentheses */
#ifndef TALLYTRACE_CMD_NARROW_OPTIONS_H
#define TALLYTRACE_CMD_NARROW_OPTIONS_H

#include <getopt.h>
#include <stdbool.h>

#include "analysis/narrowing.h"

/* These values lie apart from those in cmd/options.h, and from a command's own. */
enum {
	OPTION_CPU = 'C',
	OPTION_TIME = 1024,
	OPTION_PID,
	OPTION_TID,
	OPTION_COMM,
	OPTION_CGROUP,
};

/* clang-format off */
/* Rows for a command's table of struct option. */
#define NARROW_OPTIONS \
	{ "time", required_argument, NULL, OPTION_TIME }, \
	{ "pid", required_argument, NULL, OPTION_PID }, \
	{ "tid", required_argument, NULL, OPTION_TID }, \
	{ "comm", required_argument, NULL, OPTION_COMM }, \
	{ "comms", required_argument, NULL, OPTION_COMM }, \
	{ "cgroup", required_argument, NULL, OPTION_CGROUP }, \
	{ "cpu", required_argument, NULL, OPTION_CPU }

#define NARROW_USAGE \
	"\n" \
	"Only a part of the trace; each option takes a list:\n" \
	"      --time FROM,TO   seconds, on the trace's clock or from its start; or 10%/2, 0%-25%\n" \
	"      --pid PID        these processes\n" \
	"      --tid TID        these threads\n" \
	"      --comm, --comms NAME\n" \
	"                       threads of these names\n" \
	"      --cgroup PATH    these cgroups, and those below them\n" \
	"  -C, --cpu LIST       these CPUs, such as 0,4-7\n"
/* clang-format on */

static inline bool is_narrow_option(int option)
{
	return option == OPTION_CPU || (option >= OPTION_TIME && option <= OPTION_CGROUP);
}

/* Makes *@narrowing if it is NULL. Returns false after an error message. */
bool take_narrow_option(struct narrowing **narrowing, int option, const char *argument);
/* Accepts NULL. */
void narrowing_destroy(struct narrowing *narrowing);

#endif

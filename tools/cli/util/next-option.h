/* SPDX-License-Identifier: MIT */
/* Reads a command's options: its own, and those that its namesake in perf has. */
#ifndef TALLYTRACE_UTIL_NEXT_OPTION_H
#define TALLYTRACE_UTIL_NEXT_OPTION_H

#include <getopt.h>

#define OPTION_REFUSED '?'

/*
 * One of perf's options. It stands for the command's option @as, or else is refused with @refusal.
 * With neither, it asks for what is done anyway.
 */
struct perf_option {
	int letter; /* or 0 */
	const char *name; /* or NULL */
	int has_arg;
	int as;
	const char *refusal;
};

/*
 * Works as getopt_long() does, with @order ('+' or '-') and with the letters in the two tables.
 * Returns OPTION_REFUSED after an error message. @perf ends with a row of zeros, and may be NULL.
 */
int next_option(int argc, char **argv, char order, const struct option *own,
		const struct perf_option *perf);

#endif

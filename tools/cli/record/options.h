/* SPDX-License-Identifier: MIT */
/* The options of tallytrace record, and what those of perf record mean to it. */
#ifndef TALLYTRACE_RECORD_OPTIONS_H
#define TALLYTRACE_RECORD_OPTIONS_H

#include <limits.h>

/* These options have no letter of their own. The others are known by their letters. */
enum {
	OPTION_COUNTER = UCHAR_MAX + 1,
	OPTION_FORMAT,
	OPTION_AT_SWITCH,
	OPTION_SYSCALL,
	OPTION_PROBE,
	OPTION_FILTER,
	OPTION_NO_DEFAULTS,
	OPTION_CONTEXT,
	OPTION_STACKS,
	OPTION_SAMPLE,
	OPTION_FLIGHT,
	OPTION_WHEN,
	OPTION_AFTER,
	OPTION_MAX,
	OPTION_TID,
	OPTION_UID,
	OPTION_CALL_GRAPH,
	OPTION_OFF_CPU,
	OPTION_USER_STACKS,
	OPTION_KERNEL_STACKS,
	OPTION_ALL_USER,
	OPTION_ALL_KERNEL,
	OPTION_PAGES,
	OPTION_CLOCK,
	OPTION_SWITCHES,
};

extern const char record_usage[];

/* Calls next_option() with the options of record. */
int record_next_option(int argc, char **argv);

#endif

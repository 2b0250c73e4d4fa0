/* SPDX-License-Identifier: MIT */
/* The options that choose what a profile is made of, which report and export share. */
/* checkpatch: ignore COMPLEX_MACRO: a list cannot be put in parentheses */
#ifndef TALLYTRACE_CMD_PROFILE_OPTIONS_H
#define TALLYTRACE_CMD_PROFILE_OPTIONS_H

#include <getopt.h>
#include <stdbool.h>

#include "cmd/options.h"
#include "passes/profile.h"

/* A command that takes these starts its own options at OPTION_AFTER_PROFILE. */
enum {
	OPTION_EVENT = 'e',
	OPTION_SPAN = OPTION_OWN,
	OPTION_FUNCTION,
	OPTION_CHILDREN,
	OPTION_AFTER_PROFILE
};

/* clang-format off */
#define PROFILE_OPTIONS						\
	{ "span", required_argument, NULL, OPTION_SPAN },	\
	{ "event", required_argument, NULL, OPTION_EVENT },	\
	{ "function", required_argument, NULL, OPTION_FUNCTION }
/* clang-format on */

#define PROFILE_USAGE                                                                    \
	"\nOnly a part of a profile:\n"                                                  \
	"      --span NAME      only the samples and stacks inside spans of this name\n" \
	"  -e, --event NAME     only those of this sampler or event; * is a wildcard\n"  \
	"      --function NAME  only the stacks with this function\n"

/* Returns false if @option is none of them. */
static inline bool take_profile_option(struct profile_options *options, int option,
				       const char *argument)
{
	if (option == OPTION_SPAN)
		options->span = argument;
	else if (option == OPTION_EVENT)
		options->event = argument;
	else if (option == OPTION_FUNCTION)
		options->function = argument;
	else if (option == OPTION_CHILDREN)
		options->by_total = true;
	else
		return false;
	return true;
}

#endif

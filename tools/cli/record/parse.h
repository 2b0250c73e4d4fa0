/* SPDX-License-Identifier: MIT */
/* Turns the command line of tallytrace record into a plan. */
#ifndef TALLYTRACE_RECORD_PARSE_H
#define TALLYTRACE_RECORD_PARSE_H

#include "record/plan.h"

/*
 * Returns KEEP_GOING, or the status to exit with after the help or an error message. Call
 * plan_clear() in either case.
 */
int plan_parse(struct plan *plan, int argc, char **argv);

#endif

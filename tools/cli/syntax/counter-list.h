/* SPDX-License-Identifier: MIT */
/* The counters that a command line names, each once however it is spelt. */
#ifndef TALLYTRACE_SYNTAX_COUNTER_LIST_H
#define TALLYTRACE_SYNTAX_COUNTER_LIST_H

#include <stdbool.h>
#include <stdint.h>

#include <glib.h>
#include <tallytrace.h>

#include "syntax/call-graph.h"

struct counter {
	char *name;
	char *spelling; /* the library's */
	char field[TALLYTRACE_NAME_SIZE]; /* the name of the field with its CPU view */
	bool per_call; /* the call view is recorded too */
	uint64_t period, frequency; /* a sampler's own rate; both are 0 if it uses the plan's */
	struct call_graph call_graph; /* a sampler's own terms */
};

GPtrArray *counter_list_create(void);
/*
 * Adds a counter to a list of struct counter, unless it is there, and returns it. Returns NULL
 * after an error message.
 */
struct counter *counter_list_add(GPtrArray *counters, const char *name);

#endif

/* SPDX-License-Identifier: MIT */
/* perf's syntax for a list of events: groups, modifiers and the terms for sampling. */
#ifndef TALLYTRACE_SYNTAX_EVENT_LIST_H
#define TALLYTRACE_SYNTAX_EVENT_LIST_H

#include <stdbool.h>
#include <stdint.h>

#include <glib.h>

#include "syntax/call-graph.h"

struct event_spec {
	char *name; /* a counter keeps the terms and modifiers that are the library's to read */
	bool is_counter;
	uint64_t period, frequency; /* at most one is not 0 */
	struct call_graph call_graph;
	bool precise;
	bool leads, follows_leader; /* with :S, only the first of a group is sampled */
};

/*
 * Adds a struct event_spec for each event. @mode is the modifier for a counter that has neither u
 * nor k. With @only_counters, no name is taken for a tracepoint. Returns false after an error
 * message.
 */
bool event_list_parse(const char *text, const char *mode, bool only_counters, GPtrArray *specs);
void event_spec_destroy(void *spec);

#endif

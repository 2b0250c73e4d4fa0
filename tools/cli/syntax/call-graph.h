/* SPDX-License-Identifier: MIT */
/* perf's syntax for the way in which a program's stack is taken. */
#ifndef TALLYTRACE_SYNTAX_CALL_GRAPH_H
#define TALLYTRACE_SYNTAX_CALL_GRAPH_H

#include <stdbool.h>
#include <stdint.h>

enum call_graph_method {
	CALL_GRAPH_UNSET,
	CALL_GRAPH_NO,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF
};

struct call_graph {
	enum call_graph_method method;
	uint32_t stack_size; /* the bytes that dwarf copies; 0 for the default */
};

/* Both return false after an error message. The first takes "fp", "dwarf[,SIZE]" or "no". */
bool parse_call_graph(const char *text, struct call_graph *graph);
bool parse_stack_size(const char *text, struct call_graph *graph);

static inline bool call_graph_is_on(const struct call_graph *graph)
{
	return graph->method >= CALL_GRAPH_FP;
}

#endif

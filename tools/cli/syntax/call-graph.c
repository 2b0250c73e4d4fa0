// SPDX-License-Identifier: MIT
#include <string.h>
#include <strings.h>

#include <glib.h>
#include <tallytrace.h>

#include "syntax/call-graph.h"
#include "util/message.h"

#define WORD_SIZE 8

bool parse_stack_size(const char *text, struct call_graph *graph)
{
	char *unit;
	uint64_t size = g_ascii_strtoull(text, &unit, g_str_has_prefix(text, "0x") ? 16 : 10);
	bool in_kib = !strcasecmp(unit, "K") || !strcasecmp(unit, "KB") || !strcasecmp(unit, "KiB");

	if (!g_ascii_isdigit(*text) || (*unit && !in_kib) || !size ||
	    size > (uint64_t)TALLYTRACE_STACK_SIZE_MAX >> (in_kib ? 10 : 0)) {
		complain("the size of a stack's copy is from 8 bytes to %dK, not \"%s\"",
			 TALLYTRACE_STACK_SIZE_MAX >> 10, text);
		return false;
	}
	size <<= in_kib ? 10 : 0;
	graph->stack_size = (uint32_t)((size + WORD_SIZE - 1) / WORD_SIZE * WORD_SIZE);
	return true;
}

bool parse_call_graph(const char *text, struct call_graph *graph)
{
	g_autofree char *copy = g_strdup(text);
	char *size = copy;
	const char *method = g_strstrip(strsep(&size, ","));

	if (!strcasecmp(method, "dwarf")) {
		graph->method = CALL_GRAPH_DWARF;
		return !size || parse_stack_size(g_strstrip(size), graph);
	}
	if (!size && (!strcasecmp(method, "fp") || !strcasecmp(method, "no"))) {
		graph->method = strcasecmp(method, "fp") ? CALL_GRAPH_NO : CALL_GRAPH_FP;
		return true;
	}
	complain("call-graph %s: %s; give fp, dwarf or dwarf,SIZE", text,
		 !strcasecmp(method, "lbr") ? "branches are not recorded" :
		 !strcasecmp(method, "fp")  ? "frame pointers are always followed 128 deep" :
					      "there is no such method");
	return false;
}

/* SPDX-License-Identifier: GPL-2.0-only */
/* The bytecode that lttng-tools sends, and the form that validation leaves it in. */
#ifndef TALLYTRACE_FILTER_CODE_H
#define TALLYTRACE_FILTER_CODE_H

#include <linux/compiler.h>
#include <linux/types.h>

#include "filter/filter.h"

enum filter_opcode {
	OP_RETURN = 1,
	OP_SHIFT_RIGHT = 7,
	OP_SHIFT_LEFT = 8,
	OP_BIT_AND = 9,
	OP_BIT_OR = 10,
	OP_BIT_XOR = 11,
	OP_EQ = 12,
	OP_NE = 13,
	OP_GT = 14,
	OP_LT = 15,
	OP_GE = 16,
	OP_LE = 17,
	OP_NEGATE = 49,
	OP_NOT = 50,
	OP_AND = 57,
	OP_OR = 58,
	OP_FIELD = 59,
	OP_STRING = 64,
	OP_INTEGER = 65,
	OP_FLOAT = 66,
	OP_TO_INTEGER = 67,
	OP_FLOAT_TO_INTEGER = 68,
	OP_CONTEXT = 70,
	OP_GLOB = 76,
	OP_CONTEXT_ROOT = 79,
	OP_APPLICATION_ROOT = 80,
	OP_PAYLOAD_ROOT = 81,
	OP_MEMBER = 82,
	OP_ELEMENT = 85,
	OP_LOAD = 86,
	OP_BIT_NOT = 98,
	/* Ours: marks where an OP_AND or OP_OR lands, which is the end of its right operand. */
	OP_JOIN = 256,
};

/* The operand of OP_FIELD and OP_CONTEXT, which tracers that patch the code overwrite. */
#define FILTER_UNPATCHED 0xffff

/*
 * One instruction, decoded. Every reference to a value, be it OP_FIELD,
 * OP_CONTEXT or a whole path, becomes one token whose opcode is its root.
 */
struct filter_token {
	enum filter_opcode opcode;
	bool is_prefix; /* OP_STRING: a wildcard followed @text */
	bool has_index; /* roots: @value selects an element */
	bool is_nested; /* roots: the path goes deeper than a name and an index */
	const char *text; /* a name, a glob, or a string with its escapes undone */
	u64 value; /* an integer, an index, or the length of a string or glob */
};

/* @tokens are one well-formed expression in postfix order, without the final return. */
struct filter_code {
	enum filter_purpose purpose;
	unsigned int nr_tokens;
	unsigned int nr_sources; /* references, strings and globs */
	unsigned int nr_jumps;
	struct filter_token *tokens;
	char data[];
};

/* Fills in @why and returns -EINVAL. The arguments may hold any bytes. */
__printf(2, 3) int filter_refuse(struct filter_reason *why, const char *format, ...);

#endif

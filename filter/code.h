/* SPDX-License-Identifier: GPL-2.0-only */
/* The form that validation leaves bytecode in. */
#ifndef TALLYTRACE_FILTER_CODE_H
#define TALLYTRACE_FILTER_CODE_H

#include <linux/compiler.h>
#include <linux/types.h>
#include <tallytrace/bytecode.h>

#include "filter/filter.h"

/*
 * Not in any bytecode: validation adds this token where the jump of an "and" or an "or" lands,
 * which is the end of its right operand.
 */
#define FILTER_OP_JOIN 256

/*
 * One instruction, decoded. Every reference to a value, be it TALLYTRACE_OP_FIELD,
 * TALLYTRACE_OP_CONTEXT or a whole path, becomes one token whose opcode is its root.
 */
struct filter_token {
	unsigned int opcode; /* enum tallytrace_opcode, or FILTER_OP_JOIN */
	bool is_prefix; /* TALLYTRACE_OP_STRING: a wildcard followed @text */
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

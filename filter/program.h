/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A bound program. The &&, || and ! at the top of a filter become a graph of
 * tests, each of which leads to a later test or to a verdict. The usual tests
 * compare a value with a constant, or two strings. Any other runs its share of
 * the instructions on a stack machine.
 */
#ifndef TALLYTRACE_FILTER_PROGRAM_H
#define TALLYTRACE_FILTER_PROGRAM_H

#include <linux/types.h>

#include "filter/source.h"

/* A comparison is the set of orderings that make it true. */
enum filter_ordering {
	ORDER_LESS = 1,
	ORDER_EQUAL = 2,
	ORDER_GREATER = 4,
	ORDER_ANY = ORDER_LESS | ORDER_EQUAL | ORDER_GREATER,
};

/* Only integers go on the stack: no operator makes a string, so one is read where it is used. */
enum filter_action {
	DO_CONSTANT,
	DO_LOAD,
	DO_COMPARE_TEXT,
	DO_NEGATE,
	DO_NOT,
	DO_BIT_NOT,
	DO_COMPARE,
	DO_SHIFT_RIGHT,
	DO_SHIFT_LEFT,
	DO_BIT_AND,
	DO_BIT_OR,
	DO_BIT_XOR,
	DO_AND,
	DO_OR,
	DO_JOIN,
};

/*
 * Instructions are in postfix order, so each one also stands for the expression
 * that it ends. "a && b" is a, DO_AND, b, DO_JOIN.
 */
struct filter_insn {
	u8 action;
	u8 orderings; /* of a comparison */
	u32 length; /* of the expression, in instructions; for a jump, the distance to its join */
	union {
		u64 constant;
		/* DO_COMPARE_TEXT has two, side by side. Only the second can be a glob. */
		const struct filter_source *source;
	};
};

/* What precedes the last operand of @insn: a binary operator's left operand, or a join's jump. */
static inline const struct filter_insn *filter_before_operand(const struct filter_insn *insn)
{
	return insn - 1 - insn[-1].length;
}

/* Where an outcome leads: to @test, or if that is NULL to the verdict @accept. */
struct filter_edge {
	const struct filter_test *test;
	bool accept;
};

struct filter_test {
	struct filter_edge edges[2]; /* if false, if true */

	/*
	 * The shortcut for a field at a fixed place. Its end is SIZE_MAX if there is no shortcut, so
	 * the bounds check tells that too.
	 */
	struct filter_window window;

	/* Otherwise test @source against @range, or if there is none, evaluate @expression. */
	const struct filter_source *source;
	struct filter_range range;
	const struct filter_insn *expression;
};

/* A capture is just its one source. A filter starts at its first test. */
struct filter_program {
	struct filter_source *sources;
	struct filter_skip *skips;
	struct filter_insn *insns;
	struct filter_window precondition;
	struct filter_test tests[];
};

/* Fills in the tests, which have room for one more than the jumps in @expression. */
void filter_build_tests(struct filter_program *program, const struct filter_insn *expression);

#endif

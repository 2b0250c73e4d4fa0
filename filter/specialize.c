// SPDX-License-Identifier: GPL-2.0-only
/* Splits a filter into tests, and gives each the cheapest form that means the same. */
#include <linux/kernel.h>

#include "filter/program.h"

/* True if the @mask bits of @source, taken as signed, are from @low to @high. */
struct interval {
	const struct filter_source *source;
	u64 mask;
	s64 low;
	s64 high;
};

static void invert(struct filter_test *test)
{
	swap(test->edges[false], test->edges[true]);
}

/*
 * Moves the right operands of && and || to new tests at @spare, and returns the
 * next spare one. @test keeps what is evaluated first, so edges to it stay right.
 */
static struct filter_test *split(struct filter_test *test, struct filter_test *spare)
{
	for (;;) {
		const struct filter_insn *insn = test->expression;

		if (insn->action == DO_NOT) {
			invert(test);
			test->expression = insn - 1;
		} else if (insn->action == DO_JOIN) {
			const struct filter_insn *jump = filter_before_operand(insn);

			*spare = *test;
			spare->expression = insn - 1;
			test->expression = jump - 1;
			test->edges[jump->action == DO_AND] =
				(struct filter_edge){ .test = spare++ };
		} else {
			return spare;
		}
	}
}

/* If an operand of @insn is a constant, stores it and returns the other. Otherwise NULL. */
static const struct filter_insn *beside_constant(const struct filter_insn *insn, u64 *constant)
{
	const struct filter_insn *left = filter_before_operand(insn);
	const struct filter_insn *right = insn - 1;

	if (left->action == DO_CONSTANT)
		swap(left, right);
	if (right->action != DO_CONSTANT)
		return NULL;
	*constant = right->constant;
	return left;
}

/* The same comparison with its operands exchanged. */
static unsigned int mirror(unsigned int orderings)
{
	return (orderings & ORDER_EQUAL) | (orderings & ORDER_LESS ? ORDER_GREATER : 0) |
	       (orderings & ORDER_GREATER ? ORDER_LESS : 0);
}

/*
 * Recognizes "x" and "x & constant", alone or compared with a constant. An
 * interval cannot have a hole, so @test may be inverted to suit it.
 */
static bool find_interval(struct filter_test *test, struct interval *found)
{
	const struct filter_insn *value = test->expression;
	unsigned int orderings = ORDER_LESS | ORDER_GREATER;
	u64 constant = 0;

	if (value->action == DO_COMPARE) {
		const struct filter_insn *comparison = value;

		value = beside_constant(comparison, &constant);
		orderings = comparison->orderings;
		if (value == comparison - 1)
			orderings = mirror(orderings);
	}
	found->mask = U64_MAX;
	if (value && value->action == DO_BIT_AND)
		value = beside_constant(value, &found->mask);
	if (!value || value->action != DO_LOAD)
		return false;

	if (!(orderings & ORDER_EQUAL)) {
		orderings ^= ORDER_ANY;
		invert(test);
	}
	found->source = value->source;
	found->low = orderings & ORDER_LESS ? S64_MIN : (s64)constant;
	found->high = orderings & ORDER_GREATER ? S64_MAX : (s64)constant;
	return true;
}

/* Where @source lies in every payload, or SIZE_MAX if that varies. */
static size_t fixed_offset(const struct filter_source *source)
{
	const struct ctf_field *field = source->value.field;

	if (source->value.read || source->value.locate || source->nr_skips ||
	    field->kind == CTF_SEQUENCE)
		return SIZE_MAX;
	if (source->token->has_index)
		return source->offset + source->token->value * (field->bits / 8);
	return source->offset;
}

/*
 * Restates @interval for the field's bits as they lie in the payload. Negative
 * values become large ones there, and the range wraps around to take them in.
 */
static void add_window(struct filter_test *test, struct interval interval)
{
	const struct ctf_field *field = interval.source->value.field;
	size_t offset = fixed_offset(interval.source);
	u64 field_mask = U64_MAX >> (64 - field->bits);
	s64 least = 0, most = field_mask;
	unsigned int shift;

	if (offset == SIZE_MAX || field->is_big_endian)
		return;
	if (field->bits == 64 || (field->is_signed && interval.mask > field_mask)) {
		/* A mask that keeps only some copies of the sign bit has no such range. */
		if ((interval.mask | field_mask) != U64_MAX)
			return;
		most = field_mask >> 1;
		least = -most - 1;
		/* Nor has one that clears the sign bit but keeps its copies. */
		if (field->bits < 64 && !(interval.mask & (most + 1)))
			return;
	}
	interval.low = max(interval.low, least);
	interval.high = min(interval.high, most);

	test->window.end = max_t(size_t, offset + field->bits / 8, sizeof(u64));
	shift = 8 * (offset + sizeof(u64) - test->window.end);
	if (interval.low > interval.high) {
		test->window.range = (struct filter_range){ .mask = 0, .low = 1 };
		return;
	}
	test->window.range.mask = (interval.mask & field_mask) << shift;
	test->window.range.low = (interval.low & field_mask) << shift;
	test->window.range.span = ((interval.high & field_mask) << shift) - test->window.range.low;
}

static void specialize(struct filter_test *test)
{
	struct interval interval;

	test->window.end = SIZE_MAX;
	if (!find_interval(test, &interval))
		return;
	test->source = interval.source;
	test->range.mask = interval.mask;
	test->range.low = interval.low;
	test->range.span = (u64)interval.high - (u64)interval.low;
	add_window(test, interval);
}

const struct filter_window filter_no_precondition = { .end = sizeof(u64) };

static bool rejects(const struct filter_edge *edge)
{
	return !edge->test && !edge->accept;
}

/* The first test is a precondition if it has a window, and one of its outcomes rejects at once. */
static struct filter_window precondition_of(const struct filter_test *first)
{
	struct filter_window window = first->window;

	if (rejects(&first->edges[false]))
		return window;
	if (!rejects(&first->edges[true]) || window.range.span == U64_MAX)
		window.end = SIZE_MAX;
	/* A range wraps around, so all that lies outside it is a range too. */
	window.range.low += window.range.span + 1;
	window.range.span = ~window.range.span - 1;
	return window;
}

void filter_build_tests(struct filter_program *program, const struct filter_insn *expression)
{
	struct filter_test *tests = program->tests, *spare = tests + 1;

	tests[0] = (struct filter_test){ .expression = expression, .edges[true].accept = true };
	for (struct filter_test *test = tests; test < spare; test++) {
		spare = split(test, spare);
		specialize(test);
	}
	program->precondition = precondition_of(tests);
}

const struct filter_window *filter_precondition(const struct filter_program *program)
{
	return program->precondition.end == SIZE_MAX ? &filter_no_precondition :
						       &program->precondition;
}

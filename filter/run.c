// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs a filter, in any context up to NMI. Edges and jumps only lead forward,
 * so each test and instruction runs at most once. Reading a value passes over
 * the payload at most once, and a glob takes at most its length times the text's.
 */
#include <linux/kernel.h>

#include "base/pattern.h"
#include "filter/program.h"

/* A test gives false, true or this. */
#define RUN_ERROR (-1)

struct machine {
	struct filter_input input;
	struct filter_scratch scratch[2];
	u64 stack[FILTER_MAX_DEPTH];
};

static __always_inline enum filter_ordering order_integers(s64 left, s64 right)
{
	return left == right ? ORDER_EQUAL : left < right ? ORDER_LESS : ORDER_GREATER;
}

static __always_inline enum filter_ordering order_text(const struct filter_source *sources,
						       struct filter_span left,
						       struct filter_span right)
{
	size_t common = min(left.count, right.count);
	size_t i = 0;

	while (i < common && left.data[i] && left.data[i] == right.data[i])
		i++;
	/* Whatever faces a wildcard is equal to it. */
	if ((i == left.count && sources[0].token->is_prefix) ||
	    (i == right.count && sources[1].token->is_prefix))
		return ORDER_EQUAL;
	return order_integers(i < left.count ? left.data[i] : 0,
			      i < right.count ? right.data[i] : 0);
}

static __always_inline int compare_text(struct machine *m, const struct filter_insn *insn)
{
	const struct filter_source *sources = insn->source;
	struct filter_span left = filter_source_read(&sources[0], &m->input, &m->scratch[0]);
	struct filter_span right = filter_source_read(&sources[1], &m->input, &m->scratch[1]);
	enum filter_ordering ordering;

	if (!left.data || !right.data)
		return RUN_ERROR;
	if (sources[1].type != TYPE_GLOB)
		ordering = order_text(sources, left, right);
	else if (lttng_pattern_matches((const char *)right.data, right.count,
				       (const char *)left.data, left.count))
		ordering = ORDER_EQUAL;
	else
		ordering = ORDER_LESS;
	return !!(insn->orderings & ordering);
}

static __always_inline bool load(struct machine *m, const struct filter_source *source, u64 *value)
{
	const u8 *data = filter_source_read(source, &m->input, &m->scratch[0]).data;

	if (data)
		*value = filter_load(source->value.field, data);
	return data;
}

/* The top of the stack is kept in @top, and the values under it end at @below. */
static __always_inline int evaluate(struct machine *m, const struct filter_insn *last)
{
	u64 *below = m->stack;
	u64 top = 0;
	int outcome;

	for (const struct filter_insn *insn = last + 1 - last->length; insn <= last; insn++) {
		switch ((enum filter_action)insn->action) {
		case DO_CONSTANT:
			*below++ = top;
			top = insn->constant;
			break;
		case DO_LOAD:
			*below++ = top;
			if (!load(m, insn->source, &top))
				return RUN_ERROR;
			break;
		case DO_COMPARE_TEXT:
			*below++ = top;
			outcome = compare_text(m, insn);
			if (outcome == RUN_ERROR)
				return RUN_ERROR;
			top = outcome;
			break;
		case DO_NEGATE:
			top = -top;
			break;
		case DO_NOT:
			top = !top;
			break;
		case DO_BIT_NOT:
			top = ~top;
			break;
		case DO_COMPARE:
			top = !!(insn->orderings & order_integers(*--below, top));
			break;
		case DO_SHIFT_RIGHT:
		case DO_SHIFT_LEFT:
			if (top > 63)
				return RUN_ERROR;
			below--;
			top = insn->action == DO_SHIFT_LEFT ? *below << top : *below >> top;
			break;
		case DO_BIT_AND:
			top &= *--below;
			break;
		case DO_BIT_OR:
			top |= *--below;
			break;
		case DO_BIT_XOR:
			top ^= *--below;
			break;
		case DO_AND:
		case DO_OR:
			if (!!top == (insn->action == DO_OR)) {
				top = !!top;
				insn += insn->length;
			} else {
				top = *--below;
			}
			break;
		case DO_JOIN:
			break;
		}
	}
	return top != 0;
}

static __always_inline int run_test(struct machine *m, const struct filter_test *test)
{
	u64 value;

	if (m->input.size >= test->window.end)
		return filter_window_holds(&test->window, m->input.payload);
	if (!test->source)
		return evaluate(m, test->expression);
	return load(m, test->source, &value) ? filter_range_holds(&test->range, value) : RUN_ERROR;
}

/*
 * This is out of line so that filter_accepts() pays for no stack frame, stack protector or zeroing
 * of locals. Its helpers are forced in line, because one stack frame is smaller than four.
 */
static noinline bool run_from(const struct filter_test *test, const u8 *payload, size_t size,
			      struct lttng_frame *frame)
{
	struct machine m;

	m.input = (struct filter_input){ payload, size, frame };
	for (;;) {
		int outcome = run_test(&m, test);

		if (outcome == RUN_ERROR)
			return false;
		if (!test->edges[outcome].test)
			return test->edges[outcome].accept;
		test = test->edges[outcome].test;
	}
}

bool filter_accepts(const struct filter_program *program, const u8 *payload, size_t size,
		    struct lttng_frame *frame)
{
	const struct filter_test *test = program->tests;

	while (likely(size >= test->window.end)) {
		const struct filter_edge *edge =
			&test->edges[filter_window_holds(&test->window, payload)];

		if (likely(!edge->test))
			return edge->accept;
		test = edge->test;
	}
	return run_from(test, payload, size, frame);
}

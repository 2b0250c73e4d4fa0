// SPDX-License-Identifier: GPL-2.0-only
/* Checks the types of validated code against one event, and turns its tokens into instructions. */
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/overflow.h>
#include <linux/slab.h>

#include "filter/program.h"

struct binder {
	const struct filter_symbols *symbols;
	struct filter_reason *why;
	struct filter_program *program;
	struct filter_source *next_source;
	struct filter_insn *next_insn;

	/* What will be on the stack: NULL for an integer, or else a string. Validation bounds it. */
	struct filter_source *stack[FILTER_MAX_DEPTH];
	unsigned int depth;
};

static const u8 actions[] = {
	[TALLYTRACE_OP_SHIFT_RIGHT] = DO_SHIFT_RIGHT,
	[TALLYTRACE_OP_SHIFT_LEFT] = DO_SHIFT_LEFT,
	[TALLYTRACE_OP_BIT_AND] = DO_BIT_AND,
	[TALLYTRACE_OP_BIT_OR] = DO_BIT_OR,
	[TALLYTRACE_OP_BIT_XOR] = DO_BIT_XOR,
	[TALLYTRACE_OP_EQ... TALLYTRACE_OP_LE] = DO_COMPARE,
	[TALLYTRACE_OP_NEGATE] = DO_NEGATE,
	[TALLYTRACE_OP_NOT] = DO_NOT,
	[TALLYTRACE_OP_AND] = DO_AND,
	[TALLYTRACE_OP_OR] = DO_OR,
	[TALLYTRACE_OP_BIT_NOT] = DO_BIT_NOT,
};

static const u8 orderings[TALLYTRACE_OP_LE + 1] = {
	[TALLYTRACE_OP_EQ] = ORDER_EQUAL,
	[TALLYTRACE_OP_NE] = ORDER_LESS | ORDER_GREATER,
	[TALLYTRACE_OP_GT] = ORDER_GREATER,
	[TALLYTRACE_OP_LT] = ORDER_LESS,
	[TALLYTRACE_OP_GE] = ORDER_GREATER | ORDER_EQUAL,
	[TALLYTRACE_OP_LE] = ORDER_LESS | ORDER_EQUAL,
};

static struct filter_insn *emit(struct binder *b, enum filter_action action, u32 length)
{
	*b->next_insn = (struct filter_insn){ .action = action, .length = length };
	return b->next_insn++;
}

static void push_integer(struct binder *b)
{
	b->stack[b->depth++] = NULL;
}

static int pop_integer(struct binder *b)
{
	const struct filter_source *source = b->stack[--b->depth];

	if (!source)
		return 0;
	return filter_refuse(b->why, "'%s%.48s' is a string, where an integer is needed",
			     filter_source_prefix(source), source->token->text);
}

static int bind_source(struct binder *b, const struct filter_token *token)
{
	struct filter_source *source = b->next_source++;
	int err;

	err = filter_source_bind(source, token, b->symbols, b->program->skips, b->why);
	if (err)
		return err;
	if (source->type == TYPE_LIST)
		return filter_refuse(b->why, "'%s%.48s' needs an index",
				     filter_source_prefix(source), token->text);
	if (source->type == TYPE_INTEGER) {
		emit(b, DO_LOAD, 1)->source = source;
		push_integer(b);
	} else {
		b->stack[b->depth++] = source;
	}
	return 0;
}

static int bind_unary(struct binder *b, unsigned int opcode)
{
	struct filter_insn *operand;
	int err = pop_integer(b);

	if (err)
		return err;
	push_integer(b);
	if (opcode == TALLYTRACE_OP_TO_INTEGER)
		return 0;

	/*
	 * "-1" and "~3" arrive as an operator on a constant. They are folded here, because only a
	 * constant can be part of a range test.
	 */
	operand = b->next_insn - 1;
	if (operand->action == DO_CONSTANT && opcode == TALLYTRACE_OP_NEGATE)
		operand->constant = -operand->constant;
	else if (operand->action == DO_CONSTANT && opcode == TALLYTRACE_OP_BIT_NOT)
		operand->constant = ~operand->constant;
	else
		emit(b, actions[opcode], operand->length + 1);
	return 0;
}

static int bind_binary(struct binder *b, unsigned int opcode)
{
	struct filter_insn *insn;
	int err;

	err = pop_integer(b) ?: pop_integer(b);
	if (err)
		return err;
	insn = emit(b, actions[opcode], 0);
	insn->orderings = orderings[opcode];
	insn->length = filter_before_operand(insn)->length + insn[-1].length + 1;
	push_integer(b);
	return 0;
}

static bool is_pattern(const struct filter_source *source)
{
	return source->type == TYPE_GLOB || source->token->is_prefix;
}

/* Both operands are single tokens, so their sources are neighbours. */
static int bind_text_comparison(struct binder *b, unsigned int opcode)
{
	struct filter_source *right = b->stack[--b->depth];
	struct filter_source *left = b->stack[--b->depth];
	struct filter_insn *insn;

	if (left->type == TYPE_GLOB)
		swap(*left, *right);
	if (right->type == TYPE_GLOB && is_pattern(left))
		return filter_refuse(b->why, "pattern '%.48s' is compared with another pattern",
				     right->token->text);
	if (right->type == TYPE_GLOB && opcode != TALLYTRACE_OP_EQ && opcode != TALLYTRACE_OP_NE)
		return filter_refuse(b->why,
				     "pattern '%.48s' allows only == and !=", right->token->text);

	insn = emit(b, DO_COMPARE_TEXT, 1);
	insn->orderings = orderings[opcode];
	insn->source = left;
	push_integer(b);
	return 0;
}

static int bind_jump(struct binder *b, unsigned int opcode)
{
	emit(b, actions[opcode], 0);
	return pop_integer(b);
}

static int bind_join(struct binder *b)
{
	struct filter_insn *jump;
	int err = pop_integer(b);
	u32 right_length;

	if (err)
		return err;
	right_length = b->next_insn[-1].length;
	jump = b->next_insn - right_length - 1;
	jump->length = right_length + 1;
	emit(b, DO_JOIN, jump[-1].length + right_length + 2);
	push_integer(b);
	return 0;
}

static int bind_token(struct binder *b, const struct filter_token *token)
{
	switch (token->opcode) {
	case TALLYTRACE_OP_INTEGER:
		emit(b, DO_CONSTANT, 1)->constant = token->value;
		push_integer(b);
		return 0;
	case TALLYTRACE_OP_FLOAT:
	case TALLYTRACE_OP_FLOAT_TO_INTEGER:
		return filter_refuse(b->why, "floating point is not available in the kernel");
	case TALLYTRACE_OP_NEGATE:
	case TALLYTRACE_OP_NOT:
	case TALLYTRACE_OP_BIT_NOT:
	case TALLYTRACE_OP_TO_INTEGER:
		return bind_unary(b, token->opcode);
	case TALLYTRACE_OP_SHIFT_RIGHT ... TALLYTRACE_OP_BIT_XOR:
		return bind_binary(b, token->opcode);
	case TALLYTRACE_OP_EQ ... TALLYTRACE_OP_LE:
		if (b->stack[b->depth - 1] && b->stack[b->depth - 2])
			return bind_text_comparison(b, token->opcode);
		return bind_binary(b, token->opcode);
	case TALLYTRACE_OP_AND:
	case TALLYTRACE_OP_OR:
		return bind_jump(b, token->opcode);
	case FILTER_OP_JOIN:
		return bind_join(b);
	default:
		return bind_source(b, token);
	}
}

static int bind_predicate(struct filter_program *program, const struct filter_code *code,
			  const struct filter_symbols *symbols, struct filter_reason *why)
{
	struct binder b = {
		.symbols = symbols,
		.why = why,
		.program = program,
		.next_source = program->sources,
		.next_insn = program->insns,
	};
	int err = 0;

	for (unsigned int i = 0; i < code->nr_tokens && !err; i++)
		err = bind_token(&b, &code->tokens[i]);
	err = err ?: pop_integer(&b);
	if (!err)
		filter_build_tests(program, b.next_insn - 1);
	return err;
}

static struct filter_program *allocate_program(const struct filter_code *code,
					       unsigned int nr_skips)
{
	struct filter_program *program;

	program = kvzalloc(struct_size(program, tests, code->nr_jumps + 1), GFP_KERNEL);
	if (!program)
		return NULL;
	program->sources = kvcalloc(code->nr_sources, sizeof(*program->sources), GFP_KERNEL);
	program->skips = kvcalloc(nr_skips, sizeof(*program->skips), GFP_KERNEL);
	program->insns = kvcalloc(code->nr_tokens, sizeof(*program->insns), GFP_KERNEL);
	if (!program->sources || !program->skips || !program->insns) {
		filter_program_destroy(program);
		return NULL;
	}
	return program;
}

struct filter_program *filter_bind(const struct filter_code *code,
				   const struct filter_symbols *symbols, struct filter_reason *why)
{
	struct filter_program *program = allocate_program(code, filter_plan_skips(symbols, NULL));
	int err;

	if (!program)
		return ERR_PTR(-ENOMEM);
	filter_plan_skips(symbols, program->skips);
	if (code->purpose == FILTER_CAPTURE)
		err = filter_source_bind(program->sources, code->tokens, symbols, program->skips,
					 why);
	else
		err = bind_predicate(program, code, symbols, why);
	if (err) {
		filter_program_destroy(program);
		return ERR_PTR(err);
	}
	return program;
}

void filter_program_destroy(struct filter_program *program)
{
	if (!program)
		return;
	kvfree(program->insns);
	kvfree(program->skips);
	kvfree(program->sources);
	kvfree(program);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks untrusted bytecode and decodes it into tokens. What passes is a single
 * expression: jumps go forward and nest, and the code that one skips yields one
 * value without touching those below it. So both ways to a jump's target leave
 * the same stack, and no instruction runs twice.
 *
 * Names and types are left to binding, since the tools expect a filter that
 * makes no sense to be accepted.
 */
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/overflow.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "filter/code.h"

#define CONTEXT_PREFIX "$ctx."
#define JUMP_BYTES     3

struct open_jump {
	u16 target;
	u8 outer_floor;
};

struct parser {
	struct filter_code *code;
	struct filter_reason *why;
	u32 end; /* of the instructions; the relocation table follows */
	u32 start; /* of the present instruction */
	u32 next; /* the first byte not yet read */

	u16 *names; /* by instruction offset: where its name is in the table, or 0 */
	unsigned int nr_unused_names;

	struct open_jump *jumps; /* innermost last */
	unsigned int nr_open_jumps;
	unsigned int depth;
	unsigned int floor; /* values that are out of reach until the innermost jump lands */
};

int filter_refuse(struct filter_reason *why, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(why->text, sizeof(why->text), format, args);
	va_end(args);
	for (char *c = why->text; *c; c++) {
		if (*c < ' ' || *c > '~')
			*c = '?';
	}
	return -EINVAL;
}

static int refuse(const struct parser *p, const char *problem)
{
	return filter_refuse(p->why, "offset %u: %s", p->start, problem);
}

static int read_relocations(struct parser *p, u32 size)
{
	const char *table = p->code->data + p->end;
	u32 table_size = size - p->end;
	u32 at = 0;

	while (at < table_size) {
		u32 name = at + sizeof(u16);
		u16 offset;

		if (name >= table_size || !memchr(table + name, '\0', table_size - name))
			return filter_refuse(p->why, "the last relocation is cut short");
		memcpy(&offset, table + at, sizeof(offset));
		if (offset >= p->end)
			return filter_refuse(p->why, "offset %u: relocation outside the code",
					     offset);
		if (p->names[offset])
			return filter_refuse(p->why, "offset %u: two relocations", offset);
		p->names[offset] = name;
		p->nr_unused_names++;
		at = name + strlen(table + name) + 1;
	}
	return 0;
}

/* 0, which is no opcode, at the end of the code. */
static u8 peek_opcode(const struct parser *p)
{
	return p->next < p->end ? p->code->data[p->next] : 0;
}

static u8 read_opcode(struct parser *p)
{
	p->start = p->next++;
	return p->code->data[p->start];
}

static int read_operand(struct parser *p, void *operand, size_t size)
{
	if (size > p->end - p->next)
		return refuse(p, "operand is cut short");
	memcpy(operand, p->code->data + p->next, size);
	p->next += size;
	return 0;
}

/* Reads the operand of an instruction that has a relocation. */
static int read_name(struct parser *p, unsigned int opcode, const char **name)
{
	u16 relocation = p->names[p->start];
	u16 operand;
	int err;

	err = read_operand(p, &operand, sizeof(operand));
	if (err)
		return err;
	if (!relocation)
		return refuse(p, "no relocation gives the name");
	if (operand != (opcode == TALLYTRACE_OP_MEMBER ? relocation : TALLYTRACE_OPERAND_UNPATCHED))
		return refuse(p, "operand does not fit the relocation");
	p->nr_unused_names--;
	*name = p->code->data + p->end + relocation;
	return 0;
}

/* Undoes the escapes in place, up to the first wildcard, and returns the new length. */
static size_t unescape(char *text, bool *is_prefix)
{
	const char *from = text;
	size_t length = 0;

	while (*from && *from != '*') {
		if (*from == '\\' && from[1])
			from++;
		text[length++] = *from++;
	}
	*is_prefix = *from == '*';
	text[length] = '\0';
	return length;
}

static int read_text(struct parser *p, struct filter_token *token)
{
	char *text = p->code->data + p->next;
	size_t length = strnlen(text, p->end - p->next);

	if (length == p->end - p->next)
		return refuse(p, "string has no end");
	p->next += length + 1;
	token->text = text;
	token->value = token->opcode == TALLYTRACE_OP_GLOB ? length :
							     unescape(text, &token->is_prefix);
	return 0;
}

static bool skip_context_prefix(struct filter_token *token)
{
	size_t length = strlen(CONTEXT_PREFIX);

	if (strncmp(token->text, CONTEXT_PREFIX, length))
		return false;
	token->text += length;
	return true;
}

static int read_reference(struct parser *p, struct filter_token *token)
{
	int err = read_name(p, token->opcode, &token->text);

	if (err)
		return err;
	if (token->opcode == TALLYTRACE_OP_FIELD)
		token->opcode = TALLYTRACE_OP_PAYLOAD_ROOT;
	else if (skip_context_prefix(token))
		token->opcode = TALLYTRACE_OP_CONTEXT_ROOT;
	else
		token->opcode = TALLYTRACE_OP_APPLICATION_ROOT;
	return 0;
}

/* Reads the selectors that follow a root. */
static int read_path(struct parser *p, struct filter_token *token)
{
	const char *inner_name;
	int err;

	if (peek_opcode(p) != TALLYTRACE_OP_MEMBER)
		return refuse(p, "path does not start with a name");
	err = read_name(p, read_opcode(p), &token->text);
	/* liblttng-ctl passes on a context's name as its caller spelt it. */
	if (!err && token->opcode == TALLYTRACE_OP_CONTEXT_ROOT)
		skip_context_prefix(token);

	while (!err && (peek_opcode(p) == TALLYTRACE_OP_MEMBER ||
			peek_opcode(p) == TALLYTRACE_OP_ELEMENT)) {
		if (read_opcode(p) == TALLYTRACE_OP_MEMBER) {
			token->is_nested = true;
			err = read_name(p, TALLYTRACE_OP_MEMBER, &inner_name);
		} else {
			token->is_nested |= token->has_index;
			token->has_index = true;
			err = read_operand(p, &token->value, sizeof(token->value));
		}
	}
	if (err || p->code->purpose == FILTER_CAPTURE)
		return err;
	if (peek_opcode(p) != TALLYTRACE_OP_LOAD)
		return refuse(p, "path does not end with a load");
	read_opcode(p);
	return 0;
}

static int use_stack(struct parser *p, unsigned int pops, unsigned int pushes)
{
	if (p->depth - p->floor < pops)
		return refuse(p, "too few values on the stack");
	p->depth = p->depth - pops + pushes;
	if (p->depth > FILTER_MAX_DEPTH)
		return filter_refuse(p->why, "offset %u: more than %d values on the stack",
				     p->start, FILTER_MAX_DEPTH);
	return 0;
}

static int push_source(struct parser *p)
{
	p->code->nr_sources++;
	return use_stack(p, 0, 1);
}

static int open_jump(struct parser *p)
{
	u16 target;
	int err;

	err = read_operand(p, &target, sizeof(target)) ?: use_stack(p, 1, 0);
	if (err)
		return err;
	if (target < p->next)
		return refuse(p, "jump does not go forward");
	if (target >= p->end)
		return refuse(p, "jump leaves the code");
	if (p->nr_open_jumps && target > p->jumps[p->nr_open_jumps - 1].target)
		return refuse(p, "jump crosses another");
	p->jumps[p->nr_open_jumps++] = (struct open_jump){ target, p->floor };
	p->floor = p->depth;
	p->code->nr_jumps++;
	return 0;
}

static struct filter_token *add_token(struct parser *p, unsigned int opcode)
{
	struct filter_token *token = &p->code->tokens[p->code->nr_tokens++];

	token->opcode = opcode;
	return token;
}

/* Closes the jumps that land before the next instruction. */
static int land_jumps(struct parser *p)
{
	for (; p->nr_open_jumps; p->nr_open_jumps--) {
		const struct open_jump *jump = &p->jumps[p->nr_open_jumps - 1];

		if (jump->target > p->next)
			break;
		if (jump->target < p->next)
			return filter_refuse(p->why, "offset %u: jump into an instruction or path",
					     jump->target);
		if (p->depth != p->floor + 1)
			return filter_refuse(p->why, "offset %u: stacks differ where a jump lands",
					     jump->target);
		p->floor = jump->outer_floor;
		add_token(p, FILTER_OP_JOIN);
	}
	return 0;
}

static int read_token(struct parser *p)
{
	struct filter_token *token = add_token(p, read_opcode(p));

	switch (token->opcode) {
	case TALLYTRACE_OP_SHIFT_RIGHT ... TALLYTRACE_OP_LE:
		return use_stack(p, 2, 1);
	case TALLYTRACE_OP_NEGATE:
	case TALLYTRACE_OP_NOT:
	case TALLYTRACE_OP_BIT_NOT:
	case TALLYTRACE_OP_TO_INTEGER:
	case TALLYTRACE_OP_FLOAT_TO_INTEGER:
		return use_stack(p, 1, 1);
	case TALLYTRACE_OP_AND:
	case TALLYTRACE_OP_OR:
		return open_jump(p);
	case TALLYTRACE_OP_INTEGER:
	case TALLYTRACE_OP_FLOAT:
		return read_operand(p, &token->value, sizeof(token->value)) ?: use_stack(p, 0, 1);
	case TALLYTRACE_OP_STRING:
	case TALLYTRACE_OP_GLOB:
		return read_text(p, token) ?: push_source(p);
	case TALLYTRACE_OP_FIELD:
	case TALLYTRACE_OP_CONTEXT:
		return read_reference(p, token) ?: push_source(p);
	case TALLYTRACE_OP_CONTEXT_ROOT:
	case TALLYTRACE_OP_APPLICATION_ROOT:
	case TALLYTRACE_OP_PAYLOAD_ROOT:
		return read_path(p, token) ?: push_source(p);
	case TALLYTRACE_OP_MEMBER:
	case TALLYTRACE_OP_ELEMENT:
	case TALLYTRACE_OP_LOAD:
		return refuse(p, "selector or load outside a path");
	default:
		return filter_refuse(p->why, "offset %u: unknown opcode %u", p->start,
				     token->opcode);
	}
}

static bool is_one_reference(const struct filter_code *code)
{
	return code->nr_tokens == 1 && code->tokens[0].opcode >= TALLYTRACE_OP_CONTEXT_ROOT &&
	       code->tokens[0].opcode <= TALLYTRACE_OP_PAYLOAD_ROOT;
}

static int read_code(struct parser *p)
{
	while (p->next < p->end && peek_opcode(p) != TALLYTRACE_OP_RETURN) {
		int err = read_token(p) ?: land_jumps(p);

		if (err)
			return err;
	}
	if (p->next == p->end)
		return filter_refuse(p->why, "the code has no return");
	read_opcode(p);
	/* Jumps stay inside the code, so past this test all have landed. */
	if (p->next < p->end)
		return refuse(p, "return before the end");
	if (p->depth != 1)
		return refuse(p, "return needs exactly one value on the stack");
	if (p->nr_unused_names)
		return filter_refuse(p->why, "a relocation belongs to no field or member");
	if (p->code->purpose == FILTER_CAPTURE && !is_one_reference(p->code))
		return filter_refuse(p->why, "a capture must name one field");
	return 0;
}

static int parse(struct filter_code *code, u32 size, u32 relocations, struct filter_reason *why)
{
	struct parser p = { .code = code, .why = why, .end = relocations };
	int err = -ENOMEM;

	/* No byte makes more than one token: a jump's three make two. */
	code->tokens = kvcalloc(p.end, sizeof(*code->tokens), GFP_KERNEL);
	p.names = kvcalloc(p.end, sizeof(*p.names), GFP_KERNEL);
	p.jumps = kvcalloc(DIV_ROUND_UP(p.end, JUMP_BYTES), sizeof(*p.jumps), GFP_KERNEL);
	if (code->tokens && p.names && p.jumps)
		err = read_relocations(&p, size) ?: read_code(&p);
	kvfree(p.jumps);
	kvfree(p.names);
	return err;
}

static int check_sizes(u32 size, u32 relocations, struct filter_reason *why)
{
	if (size > FILTER_MAX_BYTES)
		return filter_refuse(why, "the bytecode is longer than %d bytes", FILTER_MAX_BYTES);
	if (relocations > size)
		return filter_refuse(why, "the relocation table starts past the end");
	if (!relocations)
		return filter_refuse(why, "the code is empty");
	return 0;
}

struct filter_code *filter_code_create(const u8 *data, u32 size, u32 relocations,
				       enum filter_purpose purpose, struct filter_reason *why)
{
	struct filter_code *code;
	int err;

	err = check_sizes(size, relocations, why);
	if (err)
		return ERR_PTR(err);
	code = kvzalloc(struct_size(code, data, size), GFP_KERNEL);
	if (!code)
		return ERR_PTR(-ENOMEM);
	code->purpose = purpose;
	memcpy(code->data, data, size);

	err = parse(code, size, relocations, why);
	if (err) {
		filter_code_destroy(code);
		return ERR_PTR(err);
	}
	return code;
}

void filter_code_destroy(struct filter_code *code)
{
	if (!code)
		return;
	kvfree(code->tokens);
	kvfree(code);
}

int filter_code_each_variable(const struct filter_code *code,
			      int (*visit)(const char *name, void *data), void *data)
{
	int err = 0;

	for (unsigned int i = 0; i < code->nr_tokens && !err; i++) {
		if (code->tokens[i].opcode == TALLYTRACE_OP_CONTEXT_ROOT)
			err = visit(code->tokens[i].text, data);
	}
	return err;
}

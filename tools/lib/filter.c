// SPDX-License-Identifier: MIT
/* One pass of precedence climbing, which writes the stack machine's code as it goes. */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tallytrace/bytecode.h>

#include "constants.h"
#include "filter.h"

#define MAX_BYTES   65536
#define MAX_NESTING 32
#define CONTEXT	    "$ctx."
#define WORD	    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Longer texts first. As in LTTng, and unlike in C, "a & 4 == 4" does what it looks like. */
static const struct binary {
	const char *text;
	enum tallytrace_opcode opcode;
	int precedence;
} binaries[] = {
	{ "||", TALLYTRACE_OP_OR, 1 },	       { "&&", TALLYTRACE_OP_AND, 2 },
	{ "==", TALLYTRACE_OP_EQ, 3 },	       { "!=", TALLYTRACE_OP_NE, 3 },
	{ "<=", TALLYTRACE_OP_LE, 4 },	       { ">=", TALLYTRACE_OP_GE, 4 },
	{ "<<", TALLYTRACE_OP_SHIFT_LEFT, 8 }, { ">>", TALLYTRACE_OP_SHIFT_RIGHT, 8 },
	{ "<", TALLYTRACE_OP_LT, 4 },	       { ">", TALLYTRACE_OP_GT, 4 },
	{ "|", TALLYTRACE_OP_BIT_OR, 5 },      { "^", TALLYTRACE_OP_BIT_XOR, 6 },
	{ "&", TALLYTRACE_OP_BIT_AND, 7 },     { "~", TALLYTRACE_OP_EQ, 3 },
};

struct section {
	size_t size;
	uint8_t bytes[MAX_BYTES];
};

/* After the first error, nothing more is read or written. */
struct compiler {
	const char *text, *at;
	unsigned int nesting;
	int error;
	struct section code, names;
};

struct reference {
	bool is_context, has_index;
	uint64_t index;
	char name[TALLYTRACE_NAME_SIZE];
};

static __attribute__((format(printf, 3, 4))) void refuse(struct compiler *c, int error,
							 const char *format, ...)
{
	char reason[2 * TALLYTRACE_NAME_SIZE];
	va_list arguments;

	if (c->error)
		return;
	va_start(arguments, format);
	vsnprintf(reason, sizeof(reason), format, arguments);
	va_end(arguments);
	c->error = tt_fail(error, "column %zu of '%.200s': %s", (size_t)(c->at - c->text) + 1,
			   c->text, reason);
	c->at = "";
}

static void append(struct compiler *c, struct section *section, const void *bytes, size_t size)
{
	if (c->code.size + c->names.size + size > MAX_BYTES)
		refuse(c, -E2BIG, "the code would be longer than %d bytes", MAX_BYTES);
	if (c->error)
		return;
	memcpy(section->bytes + section->size, bytes, size);
	section->size += size;
}

static void emit(struct compiler *c, uint8_t byte)
{
	append(c, &c->code, &byte, 1);
}

static void emit_u16(struct compiler *c, enum tallytrace_opcode op, uint16_t operand)
{
	emit(c, op);
	append(c, &c->code, &operand, sizeof(operand));
}

static void emit_u64(struct compiler *c, enum tallytrace_opcode op, uint64_t operand)
{
	emit(c, op);
	append(c, &c->code, &operand, sizeof(operand));
}

/* Names the next instruction's operand. Returns where in the table the name is. */
static uint16_t relocate(struct compiler *c, const char *prefix, const char *name)
{
	uint16_t instruction = c->code.size, place = c->names.size + sizeof(instruction);

	append(c, &c->names, &instruction, sizeof(instruction));
	append(c, &c->names, prefix, strlen(prefix));
	append(c, &c->names, name, strlen(name) + 1);
	return place;
}

static char peek(struct compiler *c)
{
	c->at += strspn(c->at, " \t\r\n");
	return *c->at;
}

static bool take(struct compiler *c, const char *text)
{
	if (!peek(c) || strncmp(c->at, text, strlen(text)) != 0)
		return false;
	c->at += strlen(text);
	return true;
}

static void expect(struct compiler *c, const char *text)
{
	if (!take(c, text))
		refuse(c, -EINVAL, "'%s' is missing", text);
}

/* Returns what the suffix at @end multiplies a number by, and moves past it. */
static uint64_t take_suffix(char **end)
{
	/* A time is in nanoseconds. Its unit may be in either case, and may follow a space. */
	static const struct {
		const char *text;
		uint64_t scale;
	} units[] = { { "ns", 1 },
		      { "us", 1000 },
		      { "\u00b5s", 1000 },
		      { "ms", 1000000 },
		      { "s", 1000000000 } };
	char *word = *end + strspn(*end, " "), suffix = **end;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		size_t length = strlen(units[i].text);

		if (!strncasecmp(word, units[i].text, length) && !strspn(word + length, WORD)) {
			*end = word + length;
			return units[i].scale;
		}
	}
	if (!suffix || !strchr("kKMG", suffix))
		return 1;
	++*end;
	return suffix == 'G' ? 1000000000 : suffix == 'M' ? 1000000 : 1000;
}

/* As in C, or with a suffix, before which there may be a fraction. */
static uint64_t parse_number(struct compiler *c)
{
	const char *fraction = "";
	uint64_t value, scale;
	bool overflow;
	char *end;

	if (!isdigit((unsigned char)peek(c))) {
		refuse(c, -EINVAL, "a number is missing");
		return 0;
	}
	errno = 0;
	value = strtoull(c->at, &end, 0);
	overflow = errno;
	if (*end == '.') {
		fraction = end + 1;
		end += 1 + strspn(fraction, "0123456789");
	}
	scale = take_suffix(&end);
	overflow |= __builtin_mul_overflow(value, scale, &value);
	for (; isdigit((unsigned char)*fraction) && scale > 1; fraction++) {
		scale /= 10;
		overflow |= __builtin_add_overflow(value, (*fraction - '0') * scale, &value);
	}
	if (isdigit((unsigned char)*fraction))
		refuse(c, -EINVAL, "the kernel compares whole numbers only");
	else if (strspn(end, WORD "."))
		refuse(c, -EINVAL, "a number may end in k, M or G, or in ns, us, ms or s");
	else if (overflow)
		refuse(c, -ERANGE, "the number does not fit 64 bits");
	else
		c->at = end;
	return value;
}

/* The escapes of a star and a backslash are the kernel's to undo. */
static void parse_string(struct compiler *c)
{
	size_t opcode = c->code.size;

	emit(c, TALLYTRACE_OP_STRING);
	while (!c->error && *c->at != '"') {
		char next = *c->at;

		if (!next) {
			refuse(c, -EINVAL, "the string has no closing quote");
			return;
		}
		if (next == '\\' && (!c->at[1] || !strchr("\\*\"", c->at[1]))) {
			refuse(c, -EINVAL, "a backslash goes before a star, a quote or another");
			return;
		}
		if (next == '*' && c->at[1] != '"')
			c->code.bytes[opcode] = TALLYTRACE_OP_GLOB;
		c->at++;
		if (next == '\\') {
			next = *c->at++;
			if (next != '"')
				emit(c, '\\');
		}
		emit(c, next);
	}
	expect(c, "\"");
	emit(c, '\0');
}

static void parse_word(struct compiler *c, const char *allowed, char word[TALLYTRACE_NAME_SIZE])
{
	size_t length = strspn(c->at, allowed);

	if (!length)
		refuse(c, -EINVAL, "a name is missing");
	if (length >= TALLYTRACE_NAME_SIZE)
		refuse(c, -ENAMETOOLONG, "the name is longer than %d bytes",
		       TALLYTRACE_NAME_SIZE - 1);
	if (c->error)
		length = 0;
	memcpy(word, c->at, length);
	word[length] = '\0';
	c->at += length;
}

/* Returns false unless @word is the time or a field of a call, a span or a function. */
static bool name_property(struct reference *reference, const char *owner, const char *word)
{
	static const struct {
		const char *owner, *word, *name;
		bool is_context;
	} properties[] = {
		{ "call", "elapsed", "call_elapsed", true },
		{ "call", "name", "syscall", true },
		{ "span", "elapsed", "span_elapsed", true },
		{ "span", "name", "name", false },
		{ "span", "value", "value", false },
		{ "function", "elapsed", "function_elapsed", true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(properties); i++) {
		if (strcmp(properties[i].owner, owner) != 0 ||
		    strcasecmp(properties[i].word, word) != 0)
			continue;
		reference->is_context = properties[i].is_context;
		snprintf(reference->name, sizeof(reference->name), "%s", properties[i].name);
		return true;
	}
	return false;
}

/* call.X and its like stand for $ctx.perf_call_X, if X is a counter. */
static bool parse_owned(struct compiler *c, struct reference *reference)
{
	static const char *const owners[] = { "cpu", "thread", "call", "span", "function" };
	char word[TALLYTRACE_NAME_SIZE], field[TALLYTRACE_NAME_SIZE - sizeof("function")];
	size_t length = peek(c) ? strspn(c->at, WORD) : 0;
	const char *owner = NULL;
	int error;

	for (size_t i = 0; c->at[length] == '.' && i < ARRAY_SIZE(owners); i++) {
		if (strlen(owners[i]) == length && !strncmp(c->at, owners[i], length))
			owner = owners[i];
	}
	if (!owner)
		return false;
	c->at += length + 1;
	parse_word(c, WORD "-", word);
	if (c->error || name_property(reference, owner, word))
		return true;
	error = tallytrace_counter_field(word, TALLYTRACE_VIEW_CPU, field, sizeof(field));
	if (error) {
		c->at -= strlen(word);
		refuse(c, error, "%s", tallytrace_error());
	} else {
		snprintf(reference->name, sizeof(reference->name), "perf_%.8s%s", owner,
			 field + strlen("perf_cpu"));
	}
	return true;
}

/* What ftrace, and so perf, lets the filter of any event test. */
static void rename_common_field(struct reference *reference)
{
	static const char *const fields[][2] = {
		{ "common_pid", "tid" },
		{ "COMM", "procname" },
		{ "CPU", "cpu_id" },
	};

	for (size_t i = 0; !reference->is_context && i < ARRAY_SIZE(fields); i++) {
		reference->is_context = !strcmp(reference->name, fields[i][0]);
		if (reference->is_context)
			snprintf(reference->name, sizeof(reference->name), "%s", fields[i][1]);
	}
}

static void parse_reference(struct compiler *c, struct reference *reference)
{
	*reference = (struct reference){ .is_context = true };
	if (!parse_owned(c, reference)) {
		reference->is_context = take(c, CONTEXT);
		parse_word(c, WORD, reference->name);
	}
	if (*c->at == '.')
		refuse(c, -EINVAL, "a dot goes after $ctx, cpu, thread, call, span or function");
	reference->has_index = take(c, "[");
	if (reference->has_index) {
		reference->index = parse_number(c);
		expect(c, "]");
	}
}

static void emit_path(struct compiler *c, const struct reference *reference)
{
	emit(c, reference->is_context ? TALLYTRACE_OP_CONTEXT_ROOT : TALLYTRACE_OP_PAYLOAD_ROOT);
	emit_u16(c, TALLYTRACE_OP_MEMBER, relocate(c, "", reference->name));
	if (reference->has_index)
		emit_u64(c, TALLYTRACE_OP_ELEMENT, reference->index);
}

static void parse_load(struct compiler *c)
{
	struct reference reference;
	int constant;

	parse_reference(c, &reference);
	rename_common_field(&reference);
	constant = reference.is_context || reference.has_index ? 0 : tt_constant(reference.name);
	if (constant) {
		emit_u64(c, TALLYTRACE_OP_INTEGER, constant);
	} else if (reference.has_index && reference.is_context) {
		refuse(c, -EINVAL, "a context has no elements");
	} else if (reference.has_index) {
		emit_path(c, &reference);
		emit(c, TALLYTRACE_OP_LOAD);
	} else {
		relocate(c, reference.is_context ? CONTEXT : "", reference.name);
		emit_u16(c, reference.is_context ? TALLYTRACE_OP_CONTEXT : TALLYTRACE_OP_FIELD,
			 TALLYTRACE_OPERAND_UNPATCHED);
	}
}

static const struct binary *next_binary(struct compiler *c)
{
	peek(c);
	for (size_t i = 0; i < ARRAY_SIZE(binaries); i++) {
		if (!strncmp(c->at, binaries[i].text, strlen(binaries[i].text)))
			return &binaries[i];
	}
	return NULL;
}

/* perf's "~" compares with a pattern. So does "==" here, but its only wildcard is the star. */
static void check_pattern(struct compiler *c)
{
	if (peek(c) != '"')
		refuse(c, -EINVAL, "a pattern in double quotes is missing");
	else if (strcspn(c->at + 1, "?[") < strcspn(c->at + 1, "\""))
		refuse(c, -EINVAL, "the only wildcard is the star");
}

/* NOLINTBEGIN(misc-no-recursion): MAX_NESTING bounds it. */
static void parse_expression(struct compiler *c, int precedence);

static void parse_operand(struct compiler *c)
{
	char first = peek(c);

	if (c->nesting++ > MAX_NESTING) {
		refuse(c, -E2BIG, "it is nested more than %d deep", MAX_NESTING);
	} else if (take(c, "(")) {
		parse_expression(c, 0);
		expect(c, ")");
	} else if (take(c, "!") || take(c, "~") || take(c, "-")) {
		parse_operand(c);
		emit(c, first == '!' ? TALLYTRACE_OP_NOT :
			first == '~' ? TALLYTRACE_OP_BIT_NOT :
				       TALLYTRACE_OP_NEGATE);
	} else if (take(c, "\"")) {
		parse_string(c);
	} else if (isdigit((unsigned char)first)) {
		emit_u64(c, TALLYTRACE_OP_INTEGER, parse_number(c));
	} else if (strspn(c->at, WORD "$")) {
		parse_load(c);
	} else {
		refuse(c, -EINVAL, "a name, a number or a string in double quotes is missing");
	}
	c->nesting--;
}

/* Takes the operators that bind more tightly than @precedence. */
static void parse_expression(struct compiler *c, int precedence)
{
	const struct binary *binary;

	parse_operand(c);
	while ((binary = next_binary(c)) && binary->precedence > precedence) {
		bool jumps = binary->opcode == TALLYTRACE_OP_AND ||
			     binary->opcode == TALLYTRACE_OP_OR;
		size_t jump = c->code.size;
		uint16_t target;

		take(c, binary->text);
		if (*binary->text == '~')
			check_pattern(c);
		if (jumps)
			emit_u16(c, binary->opcode, 0);
		parse_expression(c, binary->precedence);
		target = c->code.size;
		if (!jumps)
			emit(c, binary->opcode);
		else if (!c->error)
			memcpy(&c->code.bytes[jump + 1], &target, sizeof(target));
	}
}
/* NOLINTEND(misc-no-recursion) */

static void parse_filter(struct compiler *c)
{
	parse_expression(c, 0);
	if (peek(c) == '=')
		refuse(c, -EINVAL, "equality is '=='");
	else if (peek(c) && strchr("+-*/%", *c->at))
		refuse(c, -EINVAL, "filters have no arithmetic");
}

static void parse_capture(struct compiler *c)
{
	struct reference reference;

	parse_reference(c, &reference);
	emit_path(c, &reference);
}

static int link_sections(const struct compiler *c, struct lttng_abi_bytecode **result)
{
	size_t size = c->code.size + c->names.size;
	struct lttng_abi_bytecode *bytecode = calloc(1, sizeof(*bytecode) + size);

	if (!bytecode)
		return tt_no_memory();
	bytecode->size = size;
	bytecode->relocations = c->code.size;
	memcpy(bytecode->data, c->code.bytes, c->code.size);
	memcpy(bytecode->data + c->code.size, c->names.bytes, c->names.size);
	*result = bytecode;
	return 0;
}

static int compile(const char *text, void (*parse)(struct compiler *c),
		   struct lttng_abi_bytecode **bytecode)
{
	struct compiler *c = calloc(1, sizeof(*c));
	int error;

	if (!c)
		return tt_no_memory();
	c->text = c->at = text ?: "";
	parse(c);
	if (peek(c))
		refuse(c, -EINVAL, "an operator or the end was due");
	emit(c, TALLYTRACE_OP_RETURN);
	error = c->error ?: link_sections(c, bytecode);
	free(c);
	return error;
}

int tt_compile_capture(const char *reference, struct lttng_abi_bytecode **bytecode)
{
	return compile(reference, parse_capture, bytecode);
}

int tallytrace_filter_create(const char *expression, struct tallytrace_filter **result)
{
	struct tallytrace_filter *filter = malloc(sizeof(*filter));
	int error = filter ? compile(expression, parse_filter, &filter->bytecode) : tt_no_memory();

	if (error)
		free(filter);
	else
		*result = filter;
	return error;
}

const char *tallytrace_filter_context(const struct tallytrace_filter *filter, unsigned int index)
{
	const struct lttng_abi_bytecode *bytecode = filter->bytecode;

	for (size_t at = bytecode->relocations; at < bytecode->size;) {
		const char *name = (const char *)&bytecode->data[at + sizeof(uint16_t)];

		if (!strncmp(name, CONTEXT, strlen(CONTEXT)) && !index--)
			return name + strlen(CONTEXT);
		at += sizeof(uint16_t) + strlen(name) + 1;
	}
	return NULL;
}

void tallytrace_filter_destroy(struct tallytrace_filter *filter)
{
	if (!filter)
		return;
	free(filter->bytecode);
	free(filter);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Random filters on random layouts. Each expression is worked out while its text
 * is written, from the values that went into the payloads rather than their bytes.
 */
#include <linux/err.h>
#include <linux/slab.h>

#include "assemble.h"
#include "filter/program.h"
#include "reference.h"
#include "unit.h"

#define NR_INTEGERS  4
#define NR_PAYLOADS  16
#define MAX_ELEMENTS 3

struct payload {
	u8 bytes[NR_INTEGERS * (1 + MAX_ELEMENTS * sizeof(u64)) + 8];
	size_t size;
	u64 values[NR_INTEGERS][MAX_ELEMENTS];
	unsigned int counts[NR_INTEGERS];
	char string[5];
};

/* The value of one expression on each payload. */
struct results {
	u64 value[NR_PAYLOADS];
	bool error[NR_PAYLOADS];
};

static u64 seed;
static struct ctf_field fields[2 * NR_INTEGERS + 1];
static const struct ctf_field *integers[NR_INTEGERS];
static struct filter_symbols symbols = { fields };
static struct payload payloads[NR_PAYLOADS];
static char text[8192], *text_end;

static const char *const comparisons[] = { "==", "!=", "<", ">", "<=", ">=" };

/* Mostly near the edges of the integer types, where ranges and masks go wrong. */
static u64 random_value(void)
{
	static const u8 edges[] = { 0, 1, 7, 8, 15, 16, 31, 32, 63 };
	u64 value = (1ULL << random_pick(&seed, edges)) + random_below(&seed, 4) - 2;

	if (!random_below(&seed, 8))
		value = random_bits(&seed) >> random_below(&seed, 64);
	return random_below(&seed, 2) ? value : ~value;
}

static void random_string(char *out, const char *alphabet)
{
	for (unsigned int left = random_below(&seed, 5); left; left--)
		*out++ = alphabet[random_below(&seed, strlen(alphabet))];
	*out = '\0';
}

static void add_string(void)
{
	fields[symbols.nr_fields++] = (struct ctf_field)CTF_STR("s");
	for (struct payload *p = payloads; p < payloads + NR_PAYLOADS; p++) {
		random_string(p->string, "aab*\\\xe9");
		strcpy((char *)p->bytes + p->size, p->string);
		p->size += strlen(p->string) + 1;
	}
}

static u64 store_random(struct payload *p, const struct ctf_field *field)
{
	unsigned int size = field->bits / 8;
	u64 mask = U64_MAX >> (64 - field->bits);
	u64 value = random_value() & mask;

	for (unsigned int i = 0; i < size; i++)
		p->bytes[p->size++] = value >> 8 * (field->is_big_endian ? size - 1 - i : i);
	return field->is_signed && value > mask / 2 ? value | ~mask : value;
}

static void add_integer(unsigned int n)
{
	static const char *const names[NR_INTEGERS] = { "a", "b", "c", "d" };
	static const enum ctf_kind kinds[] = { CTF_INTEGER, CTF_INTEGER, CTF_INTEGER,
					       CTF_ENUM,    CTF_ARRAY,	 CTF_SEQUENCE };
	struct ctf_field field = { .name = names[n], .kind = random_pick(&seed, kinds) };

	field.bits = 8 << random_below(&seed, 4);
	field.is_signed = random_below(&seed, 2);
	field.is_big_endian = !random_below(&seed, 6);
	field.count = field.kind == CTF_ARRAY ? MAX_ELEMENTS : 1;
	if (field.kind == CTF_SEQUENCE)
		fields[symbols.nr_fields++] = (struct ctf_field)CTF_INT(u8, "length");
	integers[n] = &fields[symbols.nr_fields];
	fields[symbols.nr_fields++] = field;

	for (struct payload *p = payloads; p < payloads + NR_PAYLOADS; p++) {
		p->counts[n] = field.count;
		if (field.kind == CTF_SEQUENCE) {
			p->counts[n] = random_below(&seed, MAX_ELEMENTS + 1);
			p->bytes[p->size++] = p->counts[n];
		}
		for (unsigned int i = 0; i < p->counts[n]; i++)
			p->values[n][i] = store_random(p, &field);
	}
}

static void make_event(void)
{
	unsigned int string_follows = random_below(&seed, NR_INTEGERS);

	symbols.nr_fields = 0;
	memset(payloads, 0, sizeof(payloads));
	for (unsigned int n = 0; n < NR_INTEGERS; n++) {
		add_integer(n);
		if (n == string_follows)
			add_string();
	}
}

static __printf(1, 2) void say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	text_end += vsprintf(text_end, format, args);
	va_end(args);
	text_end = stpcpy(text_end, " ");
}

static struct results constant(u64 value)
{
	struct results r = {};

	say("%#llx", value);
	for (int i = 0; i < NR_PAYLOADS; i++)
		r.value[i] = value;
	return r;
}

static struct results reference(void)
{
	unsigned int n = random_below(&seed, NR_INTEGERS), index = 0;
	struct results r;

	if (integers[n]->kind == CTF_ARRAY || integers[n]->kind == CTF_SEQUENCE) {
		index = random_below(&seed, MAX_ELEMENTS);
		say("%s[%u]", integers[n]->name, index);
	} else {
		say("%s", integers[n]->name);
	}
	for (int i = 0; i < NR_PAYLOADS; i++) {
		r.value[i] = payloads[i].values[n][index];
		r.error[i] = index >= payloads[i].counts[n];
	}
	return r;
}

static u64 calculate(const char *op, s64 left, s64 right)
{
	if (!strcmp(op, "<<"))
		return (u64)left << (right & 63);
	if (!strcmp(op, ">>"))
		return (u64)left >> (right & 63);
	switch (*op) {
	case '&':
		return left & right;
	case '|':
		return left | right;
	case '^':
		return left ^ right;
	case '=':
		return left == right;
	case '!':
		return left != right;
	case '<':
		return op[1] ? left <= right : left < right;
	default:
		return op[1] ? left >= right : left > right;
	}
}

static struct results combine(const char *op, struct results left, struct results right)
{
	bool shifts = !strcmp(op, "<<") || !strcmp(op, ">>");

	say("%s", op);
	for (int i = 0; i < NR_PAYLOADS; i++) {
		left.value[i] = calculate(op, left.value[i], right.value[i]);
		left.error[i] |= right.error[i] || (shifts && right.value[i] > 63);
	}
	return left;
}

static struct results with_constant(const char *op, struct results (*operand)(void))
{
	struct results left;

	if (random_below(&seed, 2)) {
		left = operand();
		return combine(op, left, constant(random_value()));
	}
	left = constant(random_value());
	return combine(op, left, operand());
}

static struct results maybe_masked(void)
{
	return random_below(&seed, 2) ? reference() : with_constant("&", reference);
}

/* The shape that becomes a range or a window. */
static struct results range_test(void)
{
	return with_constant(random_pick(&seed, comparisons), maybe_masked);
}

static struct results string_test(void)
{
	bool glob = random_below(&seed, 2), swapped = random_below(&seed, 2);
	const char *op = comparisons[random_below(&seed, glob ? 2 : ARRAY_SIZE(comparisons))];
	char literal[5], quote = glob ? '/' : '\'';
	struct results r = {};

	random_string(literal, "aab**\\\xe9");
	say(swapped ? "%c%s%c s %s" : "s %c%s%c %s", quote, literal, quote, op);
	for (int i = 0; i < NR_PAYLOADS; i++) {
		int order = glob ? !reference_matches(literal, payloads[i].string) :
				   reference_compare(payloads[i].string, literal);

		r.value[i] = calculate(op, swapped ? -order : order, 0);
	}
	return r;
}

static struct results unary(struct results r)
{
	static const char *const ops[] = { "!", "!", "~", "neg", "int" };
	const char *op = random_pick(&seed, ops);

	say("%s", op);
	for (u64 *v = r.value; v < r.value + NR_PAYLOADS; v++)
		*v = *op == '!' ? !*v : *op == '~' ? ~*v : *op == 'n' ? -*v : *v;
	return r;
}

static struct results expression(unsigned int depth);

static struct results logical(unsigned int depth)
{
	struct results left = expression(depth), right;
	bool is_or = random_below(&seed, 2);

	say(is_or ? "||" : "&&");
	right = expression(depth);
	say(";");
	for (int i = 0; i < NR_PAYLOADS; i++) {
		bool decided = is_or ? left.value[i] : !left.value[i];

		left.value[i] = decided ? is_or : right.value[i];
		left.error[i] |= !decided && right.error[i];
	}
	return left;
}

static struct results expression(unsigned int depth)
{
	static const char *const ops[] = { "&", "|", "^", "<<", ">>", "==", "!=", "<", ">=" };
	struct results left;

	switch (random_below(&seed, depth ? 10 : 4)) {
	case 0:
		return constant(random_below(&seed, 2) ? random_value() : random_below(&seed, 66));
	case 1:
		return maybe_masked();
	case 2:
		return range_test();
	case 3:
		return string_test();
	case 4:
		return unary(expression(depth - 1));
	case 5 ... 6:
		left = expression(depth - 1);
		return combine(random_pick(&seed, ops), left, expression(depth - 1));
	default:
		return logical(depth - 1);
	}
}

static struct results any_expression(void)
{
	return expression(5);
}

/* Returns whether the program starts with a window. */
static bool check_one(struct results (*generate)(void))
{
	const struct filter_window *precondition;
	struct filter_program *program;
	struct filter_reason why;
	struct filter_code *code;
	struct results expected;
	bool has_window;

	make_event();
	text_end = text;
	expected = generate();
	code = assemble_code(text, FILTER_PREDICATE, &why);
	program = IS_ERR(code) ? ERR_CAST(code) : filter_bind(code, &symbols, &why);
	if (IS_ERR(program))
		fail_msg("%s: %s", text, why.text);
	precondition = filter_precondition(program);

	for (int i = 0; i < NR_PAYLOADS; i++) {
		u8 *exact = kmemdup(payloads[i].bytes, payloads[i].size, GFP_KERNEL);

		if (filter_accepts(program, exact, payloads[i].size, NULL) !=
		    (expected.value[i] && !expected.error[i]))
			fail_msg("wrong verdict on payload %d: %s", i, text);
		if (precondition->end <= payloads[i].size &&
		    !filter_window_holds(precondition, exact) && expected.value[i] &&
		    !expected.error[i])
			fail_msg("the precondition rejects payload %d: %s", i, text);
		kfree(exact);
	}
	has_window = program->tests[0].window.end != SIZE_MAX;
	filter_program_destroy(program);
	filter_code_destroy(code);
	return has_window;
}

static void test_range_tests_agree_with_the_reference(void **state)
{
	unsigned int rounds = 60000, windows = 0;

	seed = 1;
	for (unsigned int i = 0; i < rounds; i++)
		windows += check_one(range_test);
	/* Both the shortcut and the way round it had their share. */
	assert_in_range(windows, rounds / 4, rounds * 3 / 4);
}

static void test_expressions_agree_with_the_reference(void **state)
{
	seed = 2;
	for (unsigned int i = 0; i < 30000; i++)
		check_one(any_expression);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_range_tests_agree_with_the_reference),
		cmocka_unit_test(test_expressions_agree_with_the_reference),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

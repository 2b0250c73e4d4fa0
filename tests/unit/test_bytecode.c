// SPDX-License-Identifier: GPL-2.0-only
/* Validation: what the real client sends is taken, and what is malformed is refused. */
#include <linux/err.h>
#include <linux/slab.h>

#include "assemble.h"
#include "sample.h"
#include "unit.h"

/* checkpatch: ignore COMPLEX_MACRO: it stands for two arguments */
#define BYTES(literal) literal, sizeof(literal) - 1
#define ONE	       "\x41\x01\0\0\0\0\0\0\0"

struct raw {
	const char *code;
	size_t code_size;
	const char *table;
	size_t table_size;
	const char *text; /* the same for assemble(), or why it is refused */
	enum filter_purpose purpose;
};

/* As lttng 2.13.9 sends them. */
static const struct raw client_samples[] = {
	{ BYTES("\x3b\xff\xff" ONE "\x0c\x39\x18\0\x46\xff\xff\x40\x61\x2a\0\x0c\x01"),
	  BYTES("\0\0prev_tid\0\x10\0$ctx.procname\0"),
	  "prev_tid 1 == && $ctx.procname 'a*' == ;" },
	{ BYTES("\x51\x52\x02\0\x55\x02\0\0\0\0\0\0\0\x56\x41\x03\0\0\0\0\0\0\0\x31\x0d\x01"),
	  BYTES("\x01\0v\0"), "v[2] 3 neg !=" },
	{ BYTES("\x3b\xff\xff\x4c\x2a\x78\0\x0c\x01"), BYTES("\0\0s\0"), "s /*x/ ==" },
	{ BYTES("\x51\x52\x02\0\x55\x01\0\0\0\0\0\0\0\x01"), BYTES("\x01\0v\0"), "v[1]",
	  FILTER_CAPTURE },
	{ BYTES("\x4f\x52\x02\0\x01"), BYTES("\x01\0tid\0"), "$ctx.tid", FILTER_CAPTURE },
};

static const struct raw malformed[] = {
	{ BYTES(""), BYTES(""), "the code is empty" },
	{ BYTES(ONE), BYTES(""), "the code has no return" },
	{ BYTES(ONE "\x01\x01"), BYTES(""), "offset 9: return before the end" },
	{ BYTES("\x01"), BYTES(""), "offset 0: return needs exactly one value" },
	{ BYTES(ONE ONE "\x01"), BYTES(""), "offset 18: return needs exactly one value" },
	{ BYTES(ONE "\x0c\x01"), BYTES(""), "offset 9: too few values" },
	{ BYTES("\x41\x01\x01"), BYTES("\0\0abcdefgh\0"), "operand is cut short" },
	{ BYTES("\x40xy\x01"), BYTES("\0\0s\0"), "string has no end" },
	{ BYTES("\x3b\xff\xff\x01"), BYTES(""), "no relocation gives the name" },
	{ BYTES("\x3b\0\0\x01"), BYTES("\0\0s\0"), "operand does not fit the relocation" },
	{ BYTES("\x51\x52\x03\0\x56\x01"), BYTES("\x01\0v\0"), "does not fit the relocation" },
	{ BYTES("\x3b\xff\xff\x01"), BYTES("\0\0s"), "the last relocation is cut short" },
	{ BYTES("\x3b\xff\xff\x01"), BYTES("\0"), "the last relocation is cut short" },
	{ BYTES("\x3b\xff\xff\x01"), BYTES("\x04\0s\0"), "relocation outside the code" },
	{ BYTES("\x3b\xff\xff\x01"), BYTES("\0\0s\0\0\0v\0"), "two relocations" },
	{ BYTES(ONE "\x01"), BYTES("\0\0s\0"), "a relocation belongs to no field" },
	{ BYTES("\x51\x56\x01"), BYTES(""), "path does not start with a name" },
	{ BYTES("\x51\x52\x02\0\x01"), BYTES("\x01\0v\0"), "path does not end with a load" },
	{ BYTES(ONE "\x56\x01"), BYTES(""), "selector or load outside a path" },
	{ BYTES(ONE "\x39\x09\0" ONE "\x01"), BYTES(""), "jump does not go forward" },
	{ BYTES(ONE "\x39\x16\0" ONE "\x01"), BYTES(""), "jump leaves the code" },
	{ BYTES(ONE "\x39\x0d\0" ONE "\x01"), BYTES(""), "jump into an instruction" },
	{ BYTES(ONE "\x39\x0c\0\x01"), BYTES(""), "stacks differ where a jump lands" },
	{ BYTES(ONE "\x39\x1e\0" ONE ONE "\x01"), BYTES(""), "stacks differ" },
	{ BYTES(ONE ONE "\x39\x1f\0" ONE "\x0c\x01"), BYTES(""), "offset 30: too few values" },
	{ BYTES(ONE "\x39\x18\0" ONE "\x3a\x21\0" ONE "\x01"), BYTES(""), "jump crosses another" },
	{ BYTES(ONE "\x01"), BYTES(""), "a capture must name one field", FILTER_CAPTURE },
	{ BYTES("\x51\x52\x02\0\x56\x01"), BYTES("\x01\0v\0"), "outside a path", FILTER_CAPTURE },
};

static struct filter_reason why;

static struct filter_code *create(const struct raw *raw)
{
	u8 data[64];

	memcpy(data, raw->code, raw->code_size);
	memcpy(data + raw->code_size, raw->table, raw->table_size);
	return filter_code_create(data, raw->code_size + raw->table_size, raw->code_size,
				  raw->purpose, &why);
}

static void assert_refused(const struct filter_code *code, const char *reason)
{
	if (PTR_ERR(code) != -EINVAL || !strstr(why.text, reason))
		fail_msg("wanted \"%s\", got \"%s\"", reason, IS_ERR(code) ? why.text : "success");
}

static void assert_taken(struct filter_code *code)
{
	if (IS_ERR(code))
		fail_msg("refused: %s", why.text);
	filter_code_destroy(code);
}

static void test_client_samples_bind_and_hold(void **state)
{
	struct lttng_frame frame = { .procname = "awk" };

	for (size_t i = 0; i < ARRAY_SIZE(client_samples); i++) {
		struct filter_code *code = create(&client_samples[i]);
		struct filter_program *program;

		assert_false(IS_ERR(code));
		program = filter_bind(code, &sample_symbols, &why);
		assert_false(IS_ERR(program));
		if (client_samples[i].purpose == FILTER_PREDICATE)
			assert_true(filter_accepts(program, (const u8 *)&sample_event,
						   sizeof(sample_event), &frame));
		filter_program_destroy(program);
		filter_code_destroy(code);
	}
}

/* The other tests are worth something only if this holds. */
static void test_assembler_agrees_with_the_client(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(client_samples); i++) {
		const struct raw *raw = &client_samples[i];
		const struct bytecode *code = assemble(raw->text, raw->purpose);

		assert_int_equal(code->relocations, raw->code_size);
		assert_int_equal(code->size, raw->code_size + raw->table_size);
		assert_memory_equal(code->data, raw->code, raw->code_size);
		assert_memory_equal(code->data + raw->code_size, raw->table, raw->table_size);
	}
}

static void test_malformed_code_is_refused(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		assert_refused(create(&malformed[i]), malformed[i].text);
	assert_refused(filter_code_create((const u8 *)"\x01", 1, 2, FILTER_PREDICATE, &why),
		       "table starts past the end");
}

static void test_opcodes_that_no_client_emits_are_refused(void **state)
{
	static const u8 known[] = { 1,	7,  8,	9,  10, 11, 12, 13, 14, 15, 16, 17, 49, 50, 57, 58,
				    59, 64, 65, 66, 67, 68, 70, 76, 79, 80, 81, 82, 85, 86, 98 };

	for (unsigned int opcode = 0; opcode <= U8_MAX; opcode++) {
		const u8 code[] = { opcode, 1 };

		if (!memchr(known, opcode, sizeof(known)))
			assert_refused(filter_code_create(code, 2, 2, FILTER_PREDICATE, &why),
				       "unknown opcode");
	}
}

static void test_depth_limit(void **state)
{
	assert_taken(assemble_code("1 1 1 1 1 1 1 1 1 1 1 1 & & & & & & & & & & &",
				   FILTER_PREDICATE, &why));
	assert_refused(assemble_code("1 1 1 1 1 1 1 1 1 1 1 1 1 & & & & & & & & & & & &",
				     FILTER_PREDICATE, &why),
		       "more than 12 values");
}

static void test_size_limit(void **state)
{
	struct bytecode *code = assemble("1", FILTER_PREDICATE);

	memset(code->data + 9, 50, FILTER_MAX_BYTES - 9);
	code->data[FILTER_MAX_BYTES] = 1;
	assert_refused(filter_code_create(code->data, FILTER_MAX_BYTES + 1, FILTER_MAX_BYTES + 1,
					  FILTER_PREDICATE, &why),
		       "longer than 65536");
	code->data[FILTER_MAX_BYTES - 1] = 1;
	assert_taken(filter_code_create(code->data, FILTER_MAX_BYTES, FILTER_MAX_BYTES,
					FILTER_PREDICATE, &why));
}

static int note_variable(const char *name, void *seen)
{
	strcat(strcat(seen, name), " ");
	return strcmp(name, "stop") ? 0 : -EBUSY;
}

static void test_variables_are_listed_until_an_error(void **state)
{
	struct filter_code *code = assemble_code(
		"$ctx.a b & $ctx.c[1] & $app.d & $ctx.stop & $ctx.e &", FILTER_PREDICATE, &why);
	char seen[32] = "";

	assert_int_equal(filter_code_each_variable(code, note_variable, seen), -EBUSY);
	assert_string_equal(seen, "a c stop ");
	filter_code_destroy(code);
}

/* The leak checker sees to it that nothing is left behind. */
static void test_each_allocation_may_fail(void **state)
{
	unsigned int failures = 0;

	for (;; failures++) {
		struct filter_program *program;
		struct filter_code *code;

		shim_fail_allocation = failures + 1;
		code = create(&client_samples[0]);
		program = IS_ERR(code) ? ERR_CAST(code) : filter_bind(code, &sample_symbols, &why);
		if (!IS_ERR(code))
			filter_code_destroy(code);
		if (shim_fail_allocation) {
			filter_program_destroy(program);
			break;
		}
		assert_int_equal(PTR_ERR(program), -ENOMEM);
	}
	shim_fail_allocation = 0;
	assert_true(failures > 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_client_samples_bind_and_hold),
		cmocka_unit_test(test_assembler_agrees_with_the_client),
		cmocka_unit_test(test_malformed_code_is_refused),
		cmocka_unit_test(test_opcodes_that_no_client_emits_are_refused),
		cmocka_unit_test(test_depth_limit),
		cmocka_unit_test(test_size_limit),
		cmocka_unit_test(test_variables_are_listed_until_an_error),
		cmocka_unit_test(test_each_allocation_may_fail),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

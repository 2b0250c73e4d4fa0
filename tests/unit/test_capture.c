// SPDX-License-Identifier: GPL-2.0-only
/* Captured values, byte for byte as MessagePack has them. */
#include <linux/err.h>
#include <linux/slab.h>

#include "assemble.h"
#include "sample.h"
#include "unit.h"

/* checkpatch: ignore COMPLEX_MACRO: it stands for two arguments */
#define BYTES(literal) literal, sizeof(literal) - 1
#define MAX_CAPTURES   16

static const struct filter_symbols *symbols;
static const void *payload;
static size_t payload_size;
static u8 packed[1 << 17];

static void use_event(const struct filter_symbols *new_symbols, const void *bytes, size_t size)
{
	symbols = new_symbols;
	payload = bytes;
	payload_size = size;
}

/* Captures each word of @names into exactly @room bytes, and copies them to @packed. */
static size_t capture(const char *names, size_t room)
{
	struct lttng_frame frame = { .tid = 42, .procname = "awk" };
	struct filter_program *programs[MAX_CAPTURES] = {};
	struct filter_code *codes[MAX_CAPTURES];
	char *copy = strdup(names), *rest = copy;
	u8 *out = malloc(room);
	unsigned int count = 0;
	size_t size;

	for (; rest; count++) {
		struct filter_reason why;

		codes[count] = assemble_code(strsep(&rest, " "), FILTER_CAPTURE, &why);
		assert_false(IS_ERR(codes[count]));
		programs[count] = filter_bind(codes[count], symbols, &why);
		if (IS_ERR(programs[count]))
			programs[count] = NULL;
	}
	size = filter_capture(programs, count, payload, payload_size, &frame, out, room);
	memcpy(packed, out, size);
	while (count--) {
		filter_program_destroy(programs[count]);
		filter_code_destroy(codes[count]);
	}
	free(out);
	free(copy);
	return size;
}

static void expect(const char *names, size_t room, const char *bytes, size_t size)
{
	assert_int_equal(capture(names, room), size);
	assert_memory_equal(packed, bytes, size);
}

static void test_each_kind_of_field(void **state)
{
	use_event(&sample_symbols, &sample_event, sizeof(sample_event));
	expect("v[1] $ctx.tid port", 64, BYTES("\x93\xec\x2a\xcd\x1f\x90"));
	expect("address", 64, BYTES("\x91\xcf\xff\xff\x80\0\0\0\x10\0"));
	expect("comm s note", 64, BYTES("\x93\244bash\245a*b\\x\242hi"));
	expect("$ctx.procname", 64, BYTES("\x91\243awk"));
	/* The assembler drops one prefix, and leaves the other in the path. */
	expect("$ctx.$ctx.procname $ctx.$ctx.tid", 64, BYTES("\x92\243awk\x2a"));
	expect("v", 64, BYTES("\x91\x93\x0a\xec\xcd\x01\x2c"));
	expect("list", 64, BYTES("\x91\x92\x07\xd2\xff\xfe\xee\x90"));
	expect("state", 64, BYTES("\x91\x82\244type\244enum\245value\x01"));
}

static void test_missing_values_are_nil(void **state)
{
	use_event(&sample_symbols, &sample_event, sizeof(sample_event) - 1);
	expect("nope list[2] v[3] last prev_tid", 64, BYTES("\x95\xc0\xc0\xc0\xc0\x01"));
}

static void test_lack_of_room_keeps_the_count(void **state)
{
	use_event(&sample_symbols, &sample_event, sizeof(sample_event));
	expect("comm s prev_tid", 13, BYTES("\x93\244bash\245a*b\\x\x01"));
	expect("comm s prev_tid", 12, BYTES("\x93\244bash\xc0\x01"));
	expect("comm v prev_tid", 7, BYTES("\x93\xc0\xc0\x01"));
	expect("s s s s s s s s s s s s s s s s", 19,
	       BYTES("\xdc\0\x10\xc0\xc0\xc0\xc0\xc0\xc0\xc0\xc0\xc0\xc0\xc0\xc0\xc0\xc0\xc0\xc0"));
}

static void test_integers_take_their_shortest_form(void **state)
{
	static const struct ctf_field field = CTF_INT(s64, "x");
	static const struct filter_symbols one = { &field, 1 };
	static const struct {
		s64 value;
		const char *bytes;
		size_t size;
	} cases[] = {
		{ 127, BYTES("\x91\x7f") },
		{ 128, BYTES("\x91\xcc\x80") },
		{ 255, BYTES("\x91\xcc\xff") },
		{ 256, BYTES("\x91\xcd\x01\0") },
		{ 65536, BYTES("\x91\xce\0\x01\0\0") },
		{ 1LL << 32, BYTES("\x91\xcf\0\0\0\x01\0\0\0\0") },
		{ -32, BYTES("\x91\xe0") },
		{ -33, BYTES("\x91\xd0\xdf") },
		{ -128, BYTES("\x91\xd0\x80") },
		{ -129, BYTES("\x91\xd1\xff\x7f") },
		{ -32769, BYTES("\x91\xd2\xff\xff\x7f\xff") },
		{ S32_MIN, BYTES("\x91\xd2\x80\0\0\0") },
		{ S64_MIN, BYTES("\x91\xd3\x80\0\0\0\0\0\0\0") },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		use_event(&one, &cases[i].value, sizeof(s64));
		expect("x", 64, cases[i].bytes, cases[i].size);
	}
}

static void test_lengths_take_their_shortest_form(void **state)
{
	static const struct {
		bool is_text;
		u32 count;
		const char *head;
		size_t size;
	} cases[] = {
		{ true, 31, BYTES("\x91\xbf") },
		{ true, 32, BYTES("\x91\xd9\x20") },
		{ true, 256, BYTES("\x91\xda\x01\0") },
		{ false, 15, BYTES("\x91\x9f") },
		{ false, 16, BYTES("\x91\xdc\0\x10") },
		{ false, 65536, BYTES("\x91\xdd\0\x01\0\0") },
	};
	static u8 letters[65536];

	memset(letters, 'a', sizeof(letters));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct ctf_field field = CTF_ARR(u8, "x", cases[i].count,
						 .is_text = cases[i].is_text);
		const struct filter_symbols one = { &field, 1 };

		use_event(&one, letters, field.count);
		assert_int_equal(capture("x", sizeof(packed)), cases[i].size + field.count);
		assert_memory_equal(packed, cases[i].head, cases[i].size);
		assert_memory_equal(packed + cases[i].size, letters, field.count);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_kind_of_field),
		cmocka_unit_test(test_missing_values_are_nil),
		cmocka_unit_test(test_lack_of_room_keeps_the_count),
		cmocka_unit_test(test_integers_take_their_shortest_form),
		cmocka_unit_test(test_lengths_take_their_shortest_form),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

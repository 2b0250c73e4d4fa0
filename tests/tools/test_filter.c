// SPDX-License-Identifier: MIT
/* Expressions compile to what LTTng's client sends, and mean what they say to the module. */
/* checkpatch: ignore COMPLEX_MACRO: a list of arguments cannot be put in parentheses */
#include <stdio.h>
#include <stdlib.h>

#include "captures.h"
#include "engine.h"
#include "filter.h"
#include "test.h"

#define BYTES(text) text, sizeof(text) - 1

static struct tallytrace_filter *compile(const char *text)
{
	struct tallytrace_filter *filter = NULL;

	if (tallytrace_filter_create(text, &filter))
		fail_msg("%s", tallytrace_error());
	return filter;
}

static void compiles_to(const char *text, const char *code, size_t code_size, const char *names,
			size_t names_size)
{
	struct tallytrace_filter *filter = compile(text);

	assert_int_equal(filter->bytecode->relocations, code_size);
	assert_int_equal(filter->bytecode->size, code_size + names_size);
	assert_memory_equal(filter->bytecode->data, code, code_size);
	assert_memory_equal(filter->bytecode->data + code_size, names, names_size);
	tallytrace_filter_destroy(filter);
}

/* These are what lttng 2.13.9 sends for the same texts. */
static void test_bytes(void **state)
{
	compiles_to(
		"prev_tid == 1 && $ctx.procname == \"a*\"",
		BYTES("\x3b\xff\xff\x41\1\0\0\0\0\0\0\0\x0c\x39\x18\0\x46\xff\xff\x40\x61*\0\x0c\1"),
		BYTES("\0\0prev_tid\0\x10\0$ctx.procname\0"));
	compiles_to("v[2] != -3",
		    BYTES("\x51\x52\2\0\x55\2\0\0\0\0\0\0\0\x56\x41\3\0\0\0\0\0\0\0\x31\x0d\1"),
		    BYTES("\1\0v\0"));
	compiles_to("s == \"*x\"", BYTES("\x3b\xff\xff\x4c*x\0\x0c\1"), BYTES("\0\0s\0"));
}

static enum verdict verdict(const char *text)
{
	struct tallytrace_filter *filter = compile(text);
	const struct lttng_abi_bytecode *code = filter->bytecode;
	enum verdict result = engine_filter(code->data, code->size, code->relocations);

	tallytrace_filter_destroy(filter);
	return result;
}

static void test_meaning(void **state)
{
	static const char *const truths[] = {
		"tiny == -2 && byte == 200 && port == 8080",
		"wide == -5G && half > -0.301k && half < -0.299K",
		"1.5M == 1500000 && 010 == 8 && 0x1f == 31",
		"45ms == 45000000 && 0.5s == 500 MS && 7us == 7000ns && 1.5\u00b5s == 1500",
		"address == 0xffff800000001000",
		"flags & 4 == 4",
		"1 | 2 ^ 3 & 6 == 1",
		"1 << 2 >> 1 == 2 && 1 < 2 == 1",
		"1 || 0 && 0",
		"!((1 || 0) && 0)",
		"~0 == -1 && --1 == 1 && !0 == 1",
		"prev_tid && last",
		"last >= 99 && last <= 99 && last != 98",
		"v[1] == -20 && list[1] == -70k",
		"comm == \"bash\" && comm == \"ba*\" && comm == \"*a*h\" && comm != \"\"",
		"s == \"a\\*b\\\\x\" && s != \"a\\*\" && s != \"\\\"\"",
		"tiny == -ENOENT && EAGAIN == 11 && EHWPOISON == 133 && ERESTART_RESTARTBLOCK == 516",
		"SIGKILL == 9 && ERESTARTSYS == 512",
		"comm ~ \"*as*\" && !(comm ~ \"x*\") && common_pid == 42 && COMM ~ \"worker-*\"",
		"$ctx.tid == 42 &&\n\t$ctx.procname == \"worker-*\"",
	};

	for (size_t i = 0; i < ARRAY_SIZE(truths); i++) {
		char opposite[200];

		snprintf(opposite, sizeof(opposite), "!(%s)", truths[i]);
		if (verdict(truths[i]) != ACCEPTED || verdict(opposite) != REJECTED)
			fail_msg("%s: %s", truths[i], engine_reason());
	}
	assert_int_equal(verdict("nothing == 1"), UNBOUND);
	assert_int_equal(verdict("comm == 1"), UNBOUND);
}

static void test_counters_are_contexts(void **state)
{
	struct tallytrace_filter *filter =
		compile("call.instructions > 1M && cpu == 1 && thread.faults || cpu.LLC-loads");

	assert_string_equal(tallytrace_filter_context(filter, 0), "perf_call_instructions");
	assert_string_equal(tallytrace_filter_context(filter, 1), "perf_thread_page_faults");
	assert_string_equal(tallytrace_filter_context(filter, 2), "perf_cpu_LLC_loads");
	assert_null(tallytrace_filter_context(filter, 3));
	tallytrace_filter_destroy(filter);
}

static void test_what_has_grown_is_a_context(void **state)
{
	static const char *const names[] = { "call_elapsed",
					     "syscall",
					     "span_elapsed",
					     "perf_span_page_faults",
					     "function_elapsed",
					     "perf_function_cycles",
					     NULL };
	struct tallytrace_filter *filter = compile(
		"call.elapsed || call.name == \"read\" || span.Elapsed || span.faults || span.name == \"a\" || function.elapsed || function.cycles");

	for (unsigned int i = 0; names[i]; i++)
		assert_string_equal(tallytrace_filter_context(filter, i), names[i]);
	tallytrace_filter_destroy(filter);
}

static void refused(const char *text, int error, const char *reason)
{
	struct tallytrace_filter *filter = NULL;

	assert_refusal(tallytrace_filter_create(text, &filter), error, reason);
	assert_null(filter);
}

static void test_mistakes(void **state)
{
	refused("", -EINVAL, "column 1 of '': a name, a number or a string");
	refused("fd = 3", -EINVAL, "column 4 of 'fd = 3': equality is '=='");
	refused("a + 1 > 2", -EINVAL, "no arithmetic");
	refused("(a > 1", -EINVAL, "')' is missing");
	refused("a > 1)", -EINVAL, "an operator or the end");
	refused("a > 1.5", -EINVAL, "whole numbers only");
	refused("a > 1.0001k", -EINVAL, "whole numbers only");
	refused("a > 10min", -EINVAL, "may end in k, M or G, or in ns, us, ms or s");
	refused("a > 1.5ns", -EINVAL, "whole numbers only");
	refused("span.elapsd > 1", -ENOENT, "no counter is called 'elapsd'");
	refused("a > 18446744073709551616", -ERANGE, "64 bits");
	refused("a > 18446744074G", -ERANGE, "64 bits");
	refused("s == 'x'", -EINVAL, "double quotes");
	refused("s == \"x", -EINVAL, "no closing quote");
	refused("s == \"\\", -EINVAL, "a backslash");
	refused("s ~ x*", -EINVAL, "a pattern in double quotes");
	refused("s ~ \"x?\"", -EINVAL, "the only wildcard");
	refused("a.b == 1", -EINVAL, "a dot goes after");
	refused("$ctx. == 1", -EINVAL, "a name is missing");
	refused("v[a]", -EINVAL, "a number is missing");
	refused("call.instrctions > 1", -ENOENT, "no counter is called 'instrctions'");
}

static char *repeated(const char *left, const char *middle, const char *right, size_t count)
{
	static char text[1 << 17];
	char *end = text;

	for (size_t i = 0; i < count; i++)
		end = stpcpy(end, left);
	end = stpcpy(end, middle);
	for (size_t i = 0; i < count; i++)
		end = stpcpy(end, right);
	return text;
}

static void test_limits(void **state)
{
	assert_int_equal(verdict(repeated("(", "1", ")", 32)), ACCEPTED);
	refused(repeated("(", "1", ")", 33), -E2BIG, "nested more than 32");
	refused(repeated("!", "1", "", 100000), -E2BIG, "nested more than 32");
	assert_int_equal(verdict(repeated("a", "", "", 255)), UNBOUND);
	refused(repeated("a", "", "", 256), -ENAMETOOLONG, "255 bytes");
	/* 12 bytes for each term, 9 for the last and 1 to return */
	assert_int_equal(verdict(repeated("0||", "1", "", 5460)), ACCEPTED);
	refused(repeated("0||", "1", "", 5461), -E2BIG, "65536 bytes");
}

static void captures(const char *text, uint32_t present, int64_t value)
{
	struct lttng_abi_bytecode *code;
	uint8_t packed[256];
	int64_t values[3];
	size_t size;

	assert_int_equal(tt_compile_capture(text, &code), 0);
	size = engine_capture(code->data, code->size, code->relocations, packed, sizeof(packed));
	/* Something that is not an integer must be passed over whole. */
	packed[size++] = 77;
	assert_int_equal(tt_captures_decode(packed, size, values, 3), present * 3 | 4);
	assert_true(values[0] == value && values[1] == value && values[2] == 77);
	free(code);
}

static void test_captures(void **state)
{
	captures("tiny", 1, -2);
	captures("byte", 1, 200);
	captures("half", 1, -300);
	captures("flags", 1, 0x80000005);
	captures("wide", 1, -5000000000);
	captures("address", 1, (int64_t)0xffff800000001000);
	captures("list[1]", 1, -70000);
	captures("state", 1, 1);
	captures("$ctx.tid", 1, 42);
	captures("comm", 0, 0);
	captures("v", 0, 0);
	captures("nothing", 0, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_bytes),
		cmocka_unit_test(test_meaning),
		cmocka_unit_test(test_mistakes),
		cmocka_unit_test(test_counters_are_contexts),
		cmocka_unit_test(test_what_has_grown_is_a_context),
		cmocka_unit_test(test_limits),
		cmocka_unit_test(test_captures),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

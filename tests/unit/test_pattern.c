// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "base/pattern.h"
#include "reference.h"
#include "unit.h"

static bool matches(const char *pattern, const char *text)
{
	return lttng_pattern_matches(pattern, strlen(pattern), text, strlen(text));
}

static void test_event_names(void **state)
{
	assert_true(matches("sched_*", "sched_switch"));
	assert_true(matches("*_entry_*", "syscall_entry_read"));
	assert_true(matches("*", ""));
	assert_true(matches("a\\*", "a*"));
	assert_false(matches("a\\*", "ab"));
	assert_false(matches("sched", "sched_switch"));
	assert_false(matches("?", "a"));
}

static void test_strings_end_at_a_nul_or_their_length(void **state)
{
	static const char unterminated[] = { 'a', '\\' };

	assert_true(lttng_pattern_matches("ab*", 2, "abc", 2));
	assert_false(lttng_pattern_matches("ab*", 2, "abc", 3));
	assert_true(lttng_pattern_matches("a\0x", 3, "a\0y", 3));
	assert_true(lttng_pattern_matches(unterminated, 2, unterminated, 2));
}

/* Spells @number in bijective base 4, so that counting up gives every string, shortest first. */
static void spell(char *out, unsigned int number)
{
	for (; number; number = (number - 1) / 4)
		*out++ = "ab*\\"[(number - 1) % 4];
	*out = '\0';
}

static void test_all_short_strings_agree_with_the_reference(void **state)
{
	char pattern[8], text[8];

	for (unsigned int p = 0; spell(pattern, p), strlen(pattern) <= 6; p++)
		for (unsigned int t = 0; spell(text, t), strlen(text) <= 4; t++)
			if (matches(pattern, text) != reference_matches(pattern, text))
				fail_msg("pattern %s, text %s", pattern, text);
}

/* A matcher that retried every star would never finish this. */
static void test_many_stars(void **state)
{
	char pattern[202] = "", text[1001] = "";

	for (int i = 0; i < 100; i++)
		strcat(pattern, "*a");
	memset(text, 'a', sizeof(text) - 1);
	assert_true(matches(pattern, text));
	assert_false(matches(strcat(pattern, "b"), text));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_event_names),
		cmocka_unit_test(test_strings_end_at_a_nul_or_their_length),
		cmocka_unit_test(test_all_short_strings_agree_with_the_reference),
		cmocka_unit_test(test_many_stars),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

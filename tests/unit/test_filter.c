// SPDX-License-Identifier: GPL-2.0-only
/* What filters mean, and why some do not bind. assemble.h explains the notation. */
#include <linux/err.h>
#include <linux/slab.h>

#include "assemble.h"
#include "sample.h"
#include "unit.h"

static struct lttng_frame frame = { .tid = 42, .procname = "sixteen-letters!" };

/* Runs on an exact copy of @size bytes of the sample, so that the sanitizer sees any overrun. */
static bool accepts_part(const char *text, size_t size)
{
	struct filter_program *program;
	struct filter_reason why;
	struct filter_code *code = assemble_code(text, FILTER_PREDICATE, &why);
	u8 *payload = kmemdup(&sample_event, size, GFP_KERNEL);
	bool accepted;

	program = IS_ERR(code) ? ERR_CAST(code) : filter_bind(code, &sample_symbols, &why);
	if (IS_ERR(program))
		fail_msg("%s: %s", text, why.text);
	accepted = filter_accepts(program, payload, size, &frame);
	filter_program_destroy(program);
	filter_code_destroy(code);
	kfree(payload);
	return accepted;
}

/* An error differs from "false" in that the opposite filter rejects too. */
static void expect(const char *text, bool plain, bool negated)
{
	char opposite[256];

	snprintf(opposite, sizeof(opposite), "%s !", text);
	if (accepts_part(text, sizeof(sample_event)) != plain ||
	    accepts_part(opposite, sizeof(sample_event)) != negated)
		fail_msg("wrong verdict: %s", text);
}

static void holds(const char *text)
{
	expect(text, true, false);
}

static void is_false(const char *text)
{
	expect(text, false, true);
}

static void is_error(const char *text)
{
	expect(text, false, false);
}

static void unbound_in(const struct filter_symbols *symbols, const char *text, const char *reason)
{
	struct filter_reason why;
	struct filter_code *code = assemble_code(text, FILTER_PREDICATE, &why);

	assert_false(IS_ERR(code));
	assert_int_equal(PTR_ERR(filter_bind(code, symbols, &why)), -EINVAL);
	assert_string_equal(why.text, reason);
	filter_code_destroy(code);
}

static void unbound(const char *text, const char *reason)
{
	unbound_in(&sample_symbols, text, reason);
}

static void test_integers_widen_by_their_sign(void **state)
{
	holds("tiny -2 ==");
	holds("byte 200 ==");
	holds("half -300 ==");
	holds("port 8080 ==");
	holds("flags 0x80000005 ==");
	holds("wide -5000000000 ==");
	holds("state 1 ==");
	holds("last 99 ==");
	is_false("tiny 254 ==");
	is_false("byte -56 ==");
}

static void test_comparisons_are_signed(void **state)
{
	holds("address 0 <");
	holds("flags 0 >");
	holds("tiny byte <");
	holds("byte 200 >=");
	holds("byte 200 <=");
	holds("201 byte >");
	holds("byte 199 !=");
	is_false("byte 200 >");
	is_false("byte 200 <");
	is_false("byte 200 !=");
	is_false("byte 201 >=");
	is_false("byte 199 <=");
}

static void test_bitwise_operators(void **state)
{
	holds("flags 6 & 4 ==");
	holds("byte 9 | 201 ==");
	holds("byte 9 ^ 193 ==");
	holds("tiny ~ 1 ==");
	holds("half neg 300 ==");
	holds("0x8000000000000000 neg 0x8000000000000000 ==");
	holds("byte 1 << 400 ==");
	holds("tiny 63 >> 1 ==");
	holds("byte 0 >> 200 ==");
	is_error("byte 64 <<");
	is_error("byte tiny >>");
}

static void test_logical_operators(void **state)
{
	holds("byte int && tiny int ;");
	holds("0 || byte ;");
	is_false("byte && 0 ;");
	is_false("0 || 0 ;");
	holds("byte || 0 ; 1 ==");
	holds("1 && byte ; 200 ==");
	holds("5 0 && 1 ; | 5 ==");
	holds("1 || list[9] ;");
	is_false("0 && list[9] ;");
	is_error("list[9] || 1 ;");
}

static void test_elements(void **state)
{
	holds("v[0] 10 ==");
	holds("v[1] -20 ==");
	holds("list[1] -70000 ==");
	holds("comm[3] 104 ==");
	holds("_list_length 2 ==");
	holds("@byte 200 ==");
	is_error("list[2]");
	is_error("list[0x4000000000000000]");
}

static void test_strings(void **state)
{
	holds("comm 'bash' ==");
	holds("note 'hi' ==");
	holds("comm 'bas' >");
	holds("comm 'bashful' <");
	holds("comm '\xe9' <");
	holds("'c' comm >=");
	holds("comm note !=");
	holds("s s ==");
	holds("s 'a\\*b\\\\x' ==");
	is_false("comm '' ==");
}

static void test_trailing_wildcard(void **state)
{
	holds("comm 'ba*' ==");
	holds("comm 'bash*' ==");
	holds("'*' comm ==");
	holds("comm 'ba*' <=");
	holds("comm 'c*' <");
	is_false("comm 'bashful*' ==");
	is_false("comm 'ba\\*' ==");
	/* The star in this field's value is no wildcard. */
	is_false("s 'abc' ==");
}

static void test_globs(void **state)
{
	holds("comm /*sh/ ==");
	holds("/b*s*/ comm ==");
	holds("comm /*x/ !=");
	holds("s /*\\**\\\\x/ ==");
	holds("'a*' 'ab' == && 'abc' /*c/ == ;");
	is_false("comm /*s/ ==");
}

static void test_contexts_are_read_only_when_reached(void **state)
{
	holds("$ctx.tid 42 ==");
	holds("$ctx.procname 'sixteen-letters!' ==");
	holds("$ctx.procname[0] 115 ==");
	holds("$ctx.procname $ctx.procname ==");
	frame.nr_reads = 0;
	is_false("byte 0 == && $ctx.tid ;");
	assert_int_equal(frame.nr_reads, 0);
}

static void test_short_payloads(void **state)
{
	static const struct {
		const char *text;
		size_t needs;
	} cases[] = {
		{ "tiny -2 ==", 1 },
		{ "wide 0 <", offsetof(struct sample, address) },
		{ "comm /b*h/ ==", offsetof(struct sample, s) },
		{ "s 'a*' ==", offsetof(struct sample, s) + 1 },
		{ "list[0]", offsetof(struct sample, note_length) },
		{ "last", sizeof(struct sample) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		for (size_t size = 0; size <= sizeof(sample_event); size++)
			assert_int_equal(accepts_part(cases[i].text, size), size >= cases[i].needs);
}

static void test_largest_programs_run(void **state)
{
	static char text[FILTER_MAX_BYTES];
	char *end = text;

	holds("1 1 1 1 1 1 1 1 1 1 1 byte | | | | | | | | | | | 201 ==");
	for (int i = 0; i < 5000; i++)
		end = stpcpy(end, "1 && ");
	end = stpcpy(end, "byte");
	for (int i = 0; i < 5000; i++)
		end = stpcpy(end, " ;");
	assert_true(accepts_part(text, sizeof(sample_event)));
	strcpy(end, " 200 ^");
	assert_false(accepts_part(text, sizeof(sample_event)));
}

static void test_unknown_names_do_not_bind(void **state)
{
	unbound("nope", "'nope' is not a field of this event");
	unbound("a\033\xff", "'a?\?' is not a field of this event");
	unbound("$ctx.nope", "'$ctx.nope' is not a context that filters can read");
	unbound("$ctx.oversized", "'$ctx.oversized' is too large for a filter");
	unbound("$app.x", "'$app.x' is an application context, which the kernel lacks");
	unbound("$app.x[0]", "'x' is an application context, which the kernel lacks");
}

static void test_wrong_types_do_not_bind(void **state)
{
	unbound("comm 1 ==", "'comm' is a string, where an integer is needed");
	unbound("1 'a' ==", "'a' is a string, where an integer is needed");
	unbound("comm", "'comm' is a string, where an integer is needed");
	unbound("s int && 1 ;", "'s' is a string, where an integer is needed");
	unbound("1 || s ;", "'s' is a string, where an integer is needed");
	unbound("byte 1.5 <", "floating point is not available in the kernel");
	unbound("byte round", "floating point is not available in the kernel");
	unbound("v", "'v' needs an index");
	unbound("v[3]", "'v' has no element 3");
	unbound("v[0][0]", "'v' has no members or nested elements");
	unbound("byte[0]", "'byte' is not an array or a sequence");
	unbound("s /*a/ <", "pattern '*a' allows only == and !=");
	unbound("/*a/ /*a/ ==", "pattern '*a' is compared with another pattern");
	unbound("/*a/ 'b*' ==", "pattern '*a' is compared with another pattern");
}

static void test_awkward_layouts_do_not_bind(void **state)
{
	static const struct ctf_field members[] = { CTF_INT(u8, "member") };
	static const struct ctf_field fields[] = {
		{ .name = "odd", .kind = CTF_INTEGER, .bits = 24 },
		CTF_GROUP(CTF_STRUCT, "group", members),
		CTF_INT(u8, "after"),
		CTF_GROUP(CTF_VARIANT, "choice", members),
		{ .name = "orphan", .kind = CTF_SEQUENCE, .bits = 8 },
	};
	static const struct ctf_field lists[] = {
		CTF_INT(u8, "length"),
		CTF_GROUP(CTF_STRUCT_SEQUENCE, "fds", members),
		CTF_INT(u8, "overflow"),
		{ .name = "far", .kind = CTF_SEQUENCE, .bits = 8, .after_length = 2 },
	};
	const struct filter_symbols symbols = { fields, ARRAY_SIZE(fields) };
	const struct filter_symbols with_lists = { lists, ARRAY_SIZE(lists) };

	unbound_in(&with_lists, "fds[0]", "'fds' is a sequence of structures");
	unbound_in(&with_lists, "overflow",
		   "'overflow' is out of reach behind 'fds', a sequence of structures");
	unbound_in(&with_lists, "far[0]", "'far' is a sequence apart from its length");
	unbound_in(&symbols, "odd", "'odd' is not made of 8, 16, 32 or 64-bit integers");
	unbound_in(&symbols, "group", "'group' is a structure");
	unbound_in(&symbols, "after", "'after' is out of reach behind 'group', a structure");
	unbound_in(&symbols, "choice", "'choice' is a variant");
	unbound_in(&symbols, "orphan[0]", "'orphan' is a sequence with no length");
	unbound_in(&symbols, "$ctx.tid", "'$ctx.tid' is not a context that filters can read");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_integers_widen_by_their_sign),
		cmocka_unit_test(test_comparisons_are_signed),
		cmocka_unit_test(test_bitwise_operators),
		cmocka_unit_test(test_logical_operators),
		cmocka_unit_test(test_elements),
		cmocka_unit_test(test_strings),
		cmocka_unit_test(test_trailing_wildcard),
		cmocka_unit_test(test_globs),
		cmocka_unit_test(test_contexts_are_read_only_when_reached),
		cmocka_unit_test(test_short_payloads),
		cmocka_unit_test(test_largest_programs_run),
		cmocka_unit_test(test_unknown_names_do_not_bind),
		cmocka_unit_test(test_wrong_types_do_not_bind),
		cmocka_unit_test(test_awkward_layouts_do_not_bind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

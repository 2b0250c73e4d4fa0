// SPDX-License-Identifier: GPL-2.0-only
/* Metadata text, field names and record headers. */
/* checkpatch: ignore SPLIT_STRING: the expected JSON is no message that someone would search for */
#include <linux/errno.h>
#include <linux/slab.h>

#include "ctf/format.h"
#include "ctf/names.h"
#include "unit.h"

static struct ctf_text text;

static int free_text(void **state)
{
	ctf_text_free(&text);
	return 0;
}

static void assert_contains(const char *wanted)
{
	char *copy = strndup(text.data, text.length);

	assert_int_equal(text.error, 0);
	if (!strstr(copy, wanted))
		fail_msg("no \"%s\" in:\n%s", wanted, copy);
	free(copy);
}

static void test_quoting(void **state)
{
	static const char *const cases[][2] = {
		{ "", "\"\"" },
		{ "a\"; b\\", "\"a\\\"; b\\\\\"" },
		{ "%s\n", "\"%s\\n\"" },
		{ "\033[m\t\x7f", "\"?[m?\?\"" },
		{ "\u00e9\u20ac\U0001f600", "\"\u00e9\u20ac\U0001f600\"" },
		{ "\xc2\x9b", "\"?\?\"" }, /* a control character */
		{ "\xc0\xa2", "\"?\?\"" }, /* an overlong quote */
		{ "\xed\xa0\x80", "\"?\?\?\"" }, /* a surrogate */
		{ "\xf4\x90\x80\x80", "\"?\?\?\?\"" }, /* past the last code point */
		{ "\xe2\x82", "\"?\?\"" },
		{ "\xc3\"", "\"?\\\"\"" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		text.length = 0;
		ctf_quote(&text, cases[i][0]);
		assert_int_equal(text.length, strlen(cases[i][1]));
		assert_contains(cases[i][1]);
	}
}

static void test_text_survives_growing(void **state)
{
	for (unsigned int i = 0; i < 20000; i++)
		ctf_printf(&text, "%c", 'a' + i % 26);
	ctf_printf(&text, "%100000s", "end");
	assert_int_equal(text.length, 120000);
	for (unsigned int i = 0; i < 20000; i++)
		assert_int_equal(text.data[i], 'a' + i % 26);
	assert_memory_equal(text.data + text.length - 4, " end", 4);
}

static void test_text_has_a_limit(void **state)
{
	char *filler = calloc(1, CTF_TEXT_MAX_BYTES);

	ctf_append(&text, filler, CTF_TEXT_MAX_BYTES - 1);
	free(filler);
	assert_int_equal(text.error, 0);
	ctf_printf(&text, "x");
	assert_int_equal(ctf_text_commit(&text, 1), -EFBIG);
	ctf_append(&text, "", SIZE_MAX);
	assert_int_equal(ctf_text_commit(&text, 1), -EFBIG);
	assert_int_equal(text.length, 1);
}

static void test_a_failure_sticks_until_the_commit(void **state)
{
	ctf_printf(&text, "kept ");
	ctf_printf(&text, "dropped");
	shim_fail_allocation = 1;
	ctf_printf(&text, "%10000s", "");
	ctf_printf(&text, "small");
	assert_int_equal(ctf_text_commit(&text, strlen("kept ")), -ENOMEM);
	ctf_printf(&text, "more");
	assert_int_equal(ctf_text_commit(&text, 0), 0);
	assert_contains("kept more");
}

static void test_names_are_cleaned(void **state)
{
	static const char *const cases[][2] = {
		{ "perf:cpu:L1-misses", "perf_cpu_L1_misses" },
		{ "a; }\n\xe9", "a_____" },
		{ "Bool", "bool" },
		{ "Boolean", "Boolean" },
		{ "9lives", "9lives" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char name[32];

		ctf_clean_name(strcpy(name, cases[i][0]));
		assert_string_equal(name, cases[i][1]);
	}
}

static void test_names_clash_whatever_their_underscores(void **state)
{
	static const struct ctf_field fields[] = { CTF_SEQ(u8, u8, "data") };

	assert_true(ctf_name_taken("data", fields, 2));
	assert_true(ctf_name_taken("__data", fields, 2));
	assert_true(ctf_name_taken("data_length", fields, 2));
	assert_false(ctf_name_taken("data_", fields, 2));
	assert_false(ctf_name_taken("data", fields, 1));
}

static void test_event_declaration(void **state)
{
	static const struct ctf_label labels[] = { { "_one", -1, -1 }, { "a\"b", 2, 5 } };
	static const struct ctf_field members[] = { CTF_STR("one") };
	static const struct ctf_field fields[] = {
		CTF_INT(u16, "port", .is_big_endian = true, .base = 16),
		CTF_TEXT("comm", 16),
		CTF_SEQ(u32, s64, "list"),
		CTF_LABELLED(s8, "tag", labels),
		CTF_GROUP(CTF_VARIANT, "choice", members),
		CTF_GROUP(CTF_STRUCT, "struct", members),
		CTF_INT(u32, "count"),
		CTF_INT(u8, "overflow"),
		CTF_GROUP(CTF_STRUCT_SEQUENCE, "fds", members, .after_length = 1),
	};

	ctf_1_8.declare_event(&text, "x\"y", 7, 3, fields, ARRAY_SIZE(fields));
	assert_contains("name = \"x\\\"y\";\n\tid = 7;\n\tstream_id = 3;\n");
	assert_contains("size = 16; align = 8; signed = 0; base = 16; byte_order = be; } _port;");
	assert_contains("encoding = UTF8; } _comm[16];");
	assert_contains("size = 32; align = 8; signed = 0; } __list_length;");
	assert_contains("size = 64; align = 8; signed = 1; } _list[__list_length];");
	assert_contains("\"_one\" = -1,\n\t\t\t\"a\\\"b\" = 2 ... 5,\n\t\t} _tag;");
	assert_contains("variant <_tag> {\n\t\t\tstring _one;\n\t\t} _choice;");
	assert_contains("struct {\n\t\t\tstring _one;\n\t\t} _struct;");
	assert_contains("struct {\n\t\t\tstring _one;\n\t\t} _fds[_count];");
}

static void test_unsigned_label_may_span_the_sign_bit(void **state)
{
	static const struct ctf_label labels[] = { { "rest", 1, U64_MAX } };
	static const struct ctf_field field = CTF_LABELLED(u64, "x", labels);

	ctf_1_8.declare_event(&text, "event", 0, 0, &field, 1);
	assert_contains("\"rest\" = 1 ... 18446744073709551615,");
}

static void test_trace_declaration(void **state)
{
	static const u8 uuid[TALLYTRACE_UUID_SIZE] = { 0x01, [4] = 0x45, [15] = 0xef };
	static const struct ctf_env env[] = { { "hostname", "a\"b" }, { "major", NULL, 2 } };
	struct ctf_trace trace = { uuid, env, ARRAY_SIZE(env), .clock_offset_ns = 2000000001 };

	ctf_1_8.declare_trace(&text, &trace);
	assert_contains("uuid = \"01000000-4500-0000-0000-0000000000ef\";");
	assert_contains("hostname = \"a\\\"b\";\n\tmajor = 2;");
	assert_contains("offset_s = 2;\n\toffset = 1;");
	trace.clock_offset_ns = -1;
	ctf_1_8.declare_trace(&text, &trace);
	assert_contains("offset_s = -1;\n\toffset = 999999999;");
	trace.clock_offset_ns = -3000000000;
	ctf_1_8.declare_trace(&text, &trace);
	assert_contains("offset_s = -3;\n\toffset = 0;");
}

static void test_stream_declaration(void **state)
{
	static const struct ctf_field context = CTF_INT(s32, "tid");

	ctf_1_8.declare_stream(&text, &(struct ctf_stream){ 0, CTF_HEADER_COMPACT });
	assert_contains("uint5_t { compact = 0 ... 30, extended = 31 }");
	assert_contains("cpu_id;\n\t};\n};");
	ctf_1_8.declare_stream(&text,
			       &(struct ctf_stream){ 1, CTF_HEADER_LARGE, true, &context, 1 });
	assert_contains("uint16_t { compact = 0 ... 65534, extended = 65535 }");
	assert_contains("cpu_id;\n\t\tuint64_t counter_gaps;\n\t};\n\tevent.context := struct {");
}

/* Takes apostrophes for quotes, which keeps the expected JSON readable. */
static void assert_json(const char *wanted)
{
	char *copy = strdup(wanted);

	for (char *c = copy; (c = strchr(c, '\''));)
		*c = '"';
	assert_contains(copy);
	free(copy);
}

static void test_ctf_2_fields(void **state)
{
	static const struct ctf_field members[] = { CTF_STR("one") };
	static const struct ctf_field fields[] = {
		CTF_INT(s16, "port", .is_big_endian = true, .base = 16),
		CTF_TEXT("comm", 16),
		CTF_SEQ(u32, u8, "line", .is_text = true),
		CTF_GROUP(CTF_STRUCT_SEQUENCE, "fds", members, .after_length = 1),
		{ .name = "bits", .kind = CTF_ARRAY, .bits = 1, .count = 8 },
		{ .name = "nothing", .kind = CTF_STRUCT },
	};

	ctf_2.declare_event(&text, "x", 7, 3, fields, ARRAY_SIZE(fields));
	assert_json("\x1e{'type':'event-record-class','data-stream-class-id':3,'id':7,'name':'x',");
	assert_json("'port','field-class':{'type':'fixed-length-signed-integer','length':16,"
		    "'byte-order':'big-endian','alignment':8,'preferred-display-base':16}}");
	assert_json("'comm','field-class':{'type':'static-length-string','length':16}}");
	assert_json("'dynamic-length-string','length-field-location':{'path':['_line_length']}}}");
	assert_json("'dynamic-length-array','length-field-location':{'path':['_line_length']},"
		    "'element-field-class':{'type':'structure','member-classes':[{'name':'one',");
	assert_json(
		"'static-length-array','length':8,'element-field-class':"
		"{'type':'fixed-length-unsigned-integer','length':1,'byte-order':'little-endian'}");
	assert_json("'nothing','field-class':{'type':'structure','member-classes':[]}}]}}\n");
}

static void test_ctf_2_gathers_the_ranges_of_a_label(void **state)
{
	static const struct ctf_label labels[] = {
		{ "_a", -1, -1 },
		{ "\t", 0, 0 },
		{ "_a", 2, 5 },
		{ "\r", 9, 7 },
	};
	static const struct ctf_field options[] = { CTF_STR("a") };
	static const struct ctf_field fields[] = {
		CTF_LABELLED(s8, "tag", labels),
		CTF_GROUP(CTF_VARIANT, "choice", options),
	};

	ctf_2.declare_event(&text, "x", 0, 0, fields, ARRAY_SIZE(fields));
	assert_json("'mappings':{'a':[[-1,-1],[2,5]],'?':[[0,0],[9,9]]}}},{'name':'choice',");
	assert_json("'selector-field-location':{'path':['tag']},'options':[{'name':'a',");
	assert_json("'selector-field-ranges':[[-1,-1],[2,5]]}]}");
}

static void test_ctf_2_trace_and_stream(void **state)
{
	static const u8 uuid[TALLYTRACE_UUID_SIZE] = { 1, [15] = 239 };
	static const struct ctf_env env[] = { { "hostname", "a" }, { "major", NULL, 2 } };

	ctf_2.declare_trace(&text, &(struct ctf_trace){ uuid, env, 2, .clock_offset_ns = -1 });
	assert_json("'version':2,'uuid':[1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,239]}\n\x1e");
	assert_json("'name':'','uid':'01000000-0000-0000-0000-0000000000ef',");
	assert_json("'environment':{'hostname':'a','major':2},");
	assert_json("'name':'monotonic','description'");
	assert_json("'offset-from-origin':{'seconds':-1,'cycles':999999999}}\n");
	ctf_2.declare_stream(&text, &(struct ctf_stream){ 0, CTF_HEADER_COMPACT });
	assert_json("'mappings':{'compact':[[0,30]],'extended':[[31,31]]}");
	assert_json("'cpu_id','field-class':{'type':'fixed-length-unsigned-integer','length':32,"
		    "'byte-order':'little-endian','alignment':8}}]}");
	ctf_2.declare_stream(&text, &(struct ctf_stream){ 1, CTF_HEADER_LARGE, true });
	assert_json("'mappings':{'compact':[[0,65534]],'extended':[[65535,65535]]}");
	assert_json("'counter_gaps'");
}

static void expect_header(enum ctf_header form, bool extended, const char *bytes)
{
	size_t size = ctf_header_size(form, extended);
	u8 out[16];

	assert_ptr_equal(ctf_put_header(out, form, extended, 3, 0x1122334455667788), out + size);
	assert_memory_equal(out, bytes, size);
}

static void test_record_headers(void **state)
{
	expect_header(CTF_HEADER_COMPACT, false, "\x03\xf1\xce\xac");
	expect_header(CTF_HEADER_COMPACT, true, "\x1f\x03\0\0\0\x88\x77\x66\x55\x44\x33\x22\x11");
	expect_header(CTF_HEADER_LARGE, false, "\x03\0\x88\x77\x66\x55");
	expect_header(CTF_HEADER_LARGE, true, "\xff\xff\x03\0\0\0\x88\x77\x66\x55\x44\x33\x22\x11");
	assert_int_equal(ctf_header_span(CTF_HEADER_COMPACT, 30), 1 << 27);
	assert_int_equal(ctf_header_span(CTF_HEADER_COMPACT, 31), 0);
	assert_int_equal(ctf_header_span(CTF_HEADER_LARGE, 65534), 1ULL << 32);
	assert_int_equal(ctf_header_span(CTF_HEADER_LARGE, 65535), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(test_quoting, free_text),
		cmocka_unit_test_teardown(test_text_survives_growing, free_text),
		cmocka_unit_test_teardown(test_text_has_a_limit, free_text),
		cmocka_unit_test_teardown(test_a_failure_sticks_until_the_commit, free_text),
		cmocka_unit_test(test_names_are_cleaned),
		cmocka_unit_test(test_names_clash_whatever_their_underscores),
		cmocka_unit_test_teardown(test_event_declaration, free_text),
		cmocka_unit_test_teardown(test_unsigned_label_may_span_the_sign_bit, free_text),
		cmocka_unit_test_teardown(test_trace_declaration, free_text),
		cmocka_unit_test_teardown(test_stream_declaration, free_text),
		cmocka_unit_test_teardown(test_ctf_2_fields, free_text),
		cmocka_unit_test_teardown(test_ctf_2_gathers_the_ranges_of_a_label, free_text),
		cmocka_unit_test_teardown(test_ctf_2_trace_and_stream, free_text),
		cmocka_unit_test(test_record_headers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

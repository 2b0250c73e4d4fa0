// SPDX-License-Identifier: GPL-2.0-only
/* Whatever a name or a label holds, it must not change the structure of the metadata. */
#include <json-c/json.h>
#include <locale.h>
#include <uchar.h>

#include "ctf/format.h"
#include "ctf/names.h"
#include "fuzz.h"

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* The length of the printable character at @s, or 0. The C library is the judge of UTF-8. */
static size_t printable_length(const char *s, size_t room)
{
	mbstate_t state = {};
	char32_t c;
	size_t length = mbrtoc32(&c, s, room, &state);

	if (length > room || c < ' ' || (c >= 0x7f && c < 0xa0) || c > 0x10ffff)
		return 0;
	return length;
}

/* Reads the literal at @at as a lexer would, compares it with @original, and returns its end. */
static const char *check_literal(const char *at, const char *original)
{
	const char *end = original + strlen(original);

	assert(*at == '"');
	for (at++; *at != '"';) {
		size_t length = printable_length(original, end - original);

		assert(original < end);
		if (*at == '\\') {
			assert(at[1] == 'n' || at[1] == '"' || at[1] == '\\');
			assert(*original == (at[1] == 'n' ? '\n' : at[1]));
			at++;
		} else {
			assert(length ? !strncmp(at, original, length) : *at == '?');
		}
		at += length ?: 1;
		original += length ?: 1;
	}
	assert(original == end);
	return at + 1;
}

/* Uses @string as an event's name, a label and a field's name. */
static struct ctf_text declare(const char *string)
{
	const struct ctf_label label = { string };
	char *name = strdup(string);
	const struct ctf_field field = { name, CTF_ENUM, 8, .count = 1, .labels = &label };
	struct ctf_text text = {};

	ctf_clean_name(name);
	assert(strspn(name, WORD) == strlen(string));
	assert(ctf_name_taken(name, &field, 1));
	ctf_1_8.declare_event(&text, string, 0, 0, &field, 1);
	ctf_append(&text, "", 1);
	assert(!text.error);
	free(name);
	return text;
}

static void check_tsdl(const char *string)
{
	static struct ctf_text plain;
	struct ctf_text text = declare(string);
	const char *at = text.data;

	if (!plain.data)
		plain = declare("Q");
	/* The two texts may differ only where the plain one has its "Q". */
	for (const char *wanted = plain.data; *wanted; wanted++) {
		if (*wanted == '"') {
			at = check_literal(at, string);
			wanted += strlen("Q\"");
		} else if (*wanted == 'Q') {
			at += strspn(at, WORD);
		} else {
			assert(*at == *wanted);
			at++;
		}
	}
	assert(at == text.data + text.length - 1);
	ctf_text_free(&text);
}

static struct json_object *at_path(struct json_object *root, const char *path)
{
	struct json_object *found = NULL;

	assert(!json_pointer_get(root, path, &found));
	return found;
}

/* Parses the one fragment that @text must be. json-c is the judge. */
static struct json_object *parse_fragment(const struct ctf_text *text)
{
	struct json_tokener *parser = json_tokener_new();
	struct json_object *fragment;
	size_t length;

	assert(!text->error && text->data[0] == '\x1e' && text->data[text->length - 1] == '\n');
	for (size_t i = 1; i < text->length - 1; i++)
		assert(text->data[i] >= ' ');
	json_tokener_set_flags(parser, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	fragment = json_tokener_parse_ex(parser, text->data + 1, text->length - 1);
	assert(fragment && json_tokener_get_parse_end(parser) == text->length - 1);
	/* json-c keeps one of two equal keys, so it would print less than it was given. */
	assert(json_object_to_json_string_length(fragment, JSON_C_TO_STRING_NOSLASHESCAPE,
						 &length));
	assert(length == text->length - 2);
	json_tokener_free(parser);
	return fragment;
}

/* Uses @string as an event's name, and its pieces between commas as labels of one value each. */
static void check_json(const char *string)
{
	char *pieces = strdup(string), *rest = pieces;
	struct ctf_label labels[8];
	struct ctf_field field = { "x", CTF_ENUM, 8, .labels = labels };
	struct json_object *fragment, *mappings;
	struct ctf_text text = {};
	size_t ranges = 0;

	for (; rest && field.count < ARRAY_SIZE(labels); field.count++)
		labels[field.count] = (struct ctf_label){ strsep(&rest, ","), field.count };
	ctf_2.declare_event(&text, string, 0, 0, &field, 1);
	fragment = parse_fragment(&text);
	assert(json_object_object_length(fragment) == 5);
	assert(json_object_get_string_len(at_path(fragment, "/name")) == strlen(string));
	ctf_append(&text, "", 1);
	check_literal(strstr(text.data, "\"name\":") + strlen("\"name\":"), string);

	mappings = at_path(fragment, "/payload-field-class/member-classes/0/field-class/mappings");
	for (struct lh_entry *entry = lh_table_head(json_object_get_object(mappings)); entry;
	     entry = lh_entry_next(entry))
		ranges += json_object_array_length(lh_entry_v(entry));
	assert(ranges == field.count);
	json_object_put(fragment);
	ctf_text_free(&text);
	free(pieces);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *string = strndup((const char *)data, size);
	static bool has_locale;

	has_locale = has_locale || setlocale(LC_CTYPE, "C.UTF-8");
	assert(has_locale);
	check_tsdl(string);
	check_json(string);
	free(string);
	return 0;
}

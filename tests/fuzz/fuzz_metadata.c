// SPDX-License-Identifier: GPL-2.0-only
/* Whatever a name or a label holds, it must not change the structure of the metadata. */
#include <locale.h>
#include <uchar.h>

#include "ctf/names.h"
#include "ctf/tsdl.h"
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
	ctf_declare_event(&text, string, 0, 0, &field, 1);
	ctf_append(&text, "", 1);
	assert(!text.error);
	free(name);
	return text;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *string = strndup((const char *)data, size);
	static struct ctf_text plain;
	struct ctf_text text = declare(string);
	const char *at = text.data;

	if (!plain.data) {
		plain = declare("Q");
		assert(setlocale(LC_CTYPE, "C.UTF-8"));
	}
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
	free(string);
	return 0;
}

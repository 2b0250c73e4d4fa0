// SPDX-License-Identifier: GPL-2.0-only
/* Appends to a text, growing its memory, and quotes strings for TSDL and JSON. */
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "ctf/text.h"

#define FIRST_CAPACITY 4096

/* Makes room for @extra bytes and a NUL. */
static bool reserve(struct ctf_text *text, size_t extra)
{
	size_t capacity = text->capacity ?: FIRST_CAPACITY;
	char *data;

	if (text->error)
		return false;
	if (extra < text->capacity - text->length)
		return true;
	if (extra >= CTF_TEXT_MAX_BYTES - text->length) {
		text->error = -EFBIG;
		return false;
	}
	while (capacity <= text->length + extra)
		capacity *= 2;
	data = kvmalloc(capacity, GFP_KERNEL);
	if (!data) {
		text->error = -ENOMEM;
		return false;
	}
	if (text->length)
		memcpy(data, text->data, text->length);
	kvfree(text->data);
	text->data = data;
	text->capacity = capacity;
	return true;
}

void ctf_printf(struct ctf_text *text, const char *format, ...)
{
	size_t length = 0;
	va_list args;

	while (reserve(text, length)) {
		size_t room = text->capacity - text->length;

		va_start(args, format);
		length = vsnprintf(text->data + text->length, room, format, args);
		va_end(args);
		if (length < room) {
			text->length += length;
			return;
		}
	}
}

void ctf_append(struct ctf_text *text, const char *data, size_t length)
{
	if (!length || !reserve(text, length))
		return;
	memcpy(text->data + text->length, data, length);
	text->length += length;
}

/* The length of the well-formed UTF-8 character of 2 to 4 bytes at @s, or 0. */
static size_t multibyte_length(const u8 *s)
{
	static const u32 least[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	size_t length = s[0] >= 0xf0 ? 4 : s[0] >= 0xe0 ? 3 : 2;
	u32 code = s[0] & (0x7f >> length);

	if (s[0] < 0xc0 || s[0] > 0xf4)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (s[i] & 0x3f);
	}
	if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

/* Returns the length of the character that stands for the one at @string, and moves past that. */
static size_t take_character(const char **string, const char **shown)
{
	size_t length = multibyte_length((const u8 *)*string);
	u8 c = **string;

	/* Viewers print these strings raw, so an escape would not be enough. */
	*shown = length || c == '\n' || (c >= ' ' && c <= '~') ? *string : "?";
	*string += length ?: 1;
	return length ?: 1;
}

void ctf_quote(struct ctf_text *text, const char *string)
{
	ctf_append(text, "\"", 1);
	while (*string) {
		const char *shown;
		size_t length = take_character(&string, &shown);

		if (*shown == '"' || *shown == '\\')
			ctf_printf(text, "\\%c", *shown);
		else if (*shown == '\n')
			ctf_printf(text, "\\n");
		else
			ctf_append(text, shown, length);
	}
	ctf_append(text, "\"", 1);
}

bool ctf_quoted_alike(const char *one, const char *other)
{
	while (*one && *other) {
		const char *mine, *theirs;
		size_t length = take_character(&one, &mine);

		if (take_character(&other, &theirs) != length || memcmp(mine, theirs, length))
			return false;
	}
	return *one == *other;
}

int ctf_text_commit(struct ctf_text *text, size_t start)
{
	int error = text->error;

	if (error) {
		text->length = start;
		text->error = 0;
	}
	return error;
}

void ctf_text_free(struct ctf_text *text)
{
	kvfree(text->data);
	*text = (struct ctf_text){};
}

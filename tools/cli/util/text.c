// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <locale.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include <glib.h>

#include "util/text.h"

bool has_text(const GPtrArray *texts, const char *text)
{
	return g_ptr_array_find_with_equal_func((GPtrArray *)texts, text, g_str_equal, NULL);
}

char *join_texts(const GPtrArray *texts, const char *separator)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < texts->len; i++)
		g_string_append_printf(text, "%s%s", i ? separator : "", (char *)texts->pdata[i]);
	return g_string_free(text, false);
}

/* Returns the length of the UTF-8 sequence at @text, or 0 if it is invalid. */
static size_t decode(const char *text, uint32_t *code)
{
	*code = isascii(*text) ? (uint32_t)*text : g_utf8_get_char_validated(text, -1);
	return g_unichar_validate(*code) ? (size_t)(g_utf8_next_char(text) - text) : 0;
}

/*
 * These are controls, line and paragraph separators, and characters that reorder the text around
 * them.
 */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x61c || code == 0x200e ||
	       code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

char *printable(const char *text)
{
	char *result = g_malloc0_n(4 * strlen(text) + 1, 1);
	char *end = result;

	while (*text) {
		uint32_t code;
		size_t length = decode(text, &code);

		if (!length || is_control(code)) {
			/*
			 * Escape one byte. The sequence's other bytes are invalid alone, so they
			 * are escaped next.
			 */
			end += sprintf(end, "\\x%02x", (uint8_t)*text++);
			continue;
		}
		if (code == '\\')
			*end++ = '\\';
		end = mempcpy(end, text, length);
		text += length;
	}
	return g_realloc(result, end - result + 1);
}

char *from_printable(const char *text)
{
	char *result = g_malloc(strlen(text) + 1), *end = result;

	while (*text) {
		if (text[0] == '\\' && text[1] == 'x' && g_ascii_isxdigit(text[2]) &&
		    g_ascii_isxdigit(text[3])) {
			*end++ = (char)(16 * g_ascii_xdigit_value(text[2]) +
					g_ascii_xdigit_value(text[3]));
			text += 4;
			continue;
		}
		text += text[0] == '\\' && text[1] == '\\';
		*end++ = *text++;
	}
	*end = '\0';
	return result;
}

size_t text_width(const char *text)
{
	static locale_t utf8;
	size_t width = 0;
	locale_t previous;

	while (text[width] && isascii(text[width]))
		width++;
	text += width;
	if (!*text)
		return width;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	previous = uselocale(utf8);
	while (*text) {
		uint32_t code;
		int columns;

		text += decode(text, &code) ?: 1;
		columns = wcwidth((wchar_t)code);
		width += columns < 0 ? 1 : columns;
	}
	uselocale(previous);
	return width;
}

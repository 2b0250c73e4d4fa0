// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <locale.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <wchar.h>

#include "util/util.h"

#define NAMES_LISTED 12

void *must(void *allocated)
{
	if (!allocated) {
		fputs("tallytrace: out of memory\n", stderr);
		exit(STATUS_ERROR);
	}
	return allocated;
}

void *zeroed(size_t count, size_t size)
{
	return must(calloc(count ?: 1, size));
}

char *copy_text(const char *text)
{
	return must(strdup(text));
}

char *format_list(const char *format, va_list arguments)
{
	char *text;

	return must(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *format_text(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = format_list(format, arguments);
	va_end(arguments);
	return text;
}

void list_add(struct list *list, void *item)
{
	/* The capacity is the next power of two. */
	if (!(list->count & (list->count - 1)))
		list->items = must(reallocarray(list->items, 2 * list->count ?: 1, sizeof(void *)));
	list->items[list->count++] = item;
}

void list_sort(struct list *list, int (*compare)(const void *, const void *, void *),
	       const void *context)
{
	if (list->count)
		qsort_r(list->items, list->count, sizeof(void *), compare, (void *)context);
}

void list_clear(struct list *list, void (*destroy)(void *))
{
	for (size_t i = 0; destroy && i < list->count; i++)
		destroy(list->items[i]);
	free(list->items);
	*list = (struct list){};
}

static void keep(void *item)
{
	(void)item;
}

void index_clear(void *tree)
{
	tdestroy(tree, keep);
}

bool is_file(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode);
}

bool has_text(const struct list *texts, const char *text)
{
	for (size_t i = 0; i < texts->count; i++) {
		if (!strcmp(texts->items[i], text))
			return true;
	}
	return false;
}

char *join_texts(const struct list *texts, const char *separator)
{
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (size_t i = 0; i < texts->count; i++)
		fprintf(out, "%s%s", i ? separator : "", (char *)texts->items[i]);
	return must(fclose(out) ? NULL : text);
}

char *cpus_text(const bool *chosen, size_t count)
{
	struct list ranges = {};
	char *joined, *text;

	for (size_t cpu = 0; cpu < count; cpu++) {
		size_t first = cpu;

		if (!chosen[cpu])
			continue;
		while (cpu + 1 < count && chosen[cpu + 1])
			cpu++;
		list_add(&ranges, first == cpu ? format_text("%zu", cpu) :
						 format_text("%zu-%zu", first, cpu));
	}
	joined = join_texts(&ranges, ",");
	text = format_text("CPU%s %s", strpbrk(joined, ",-") ? "s" : "", joined);
	free(joined);
	list_clear(&ranges, free);
	return text;
}

void complain(const char *format, ...)
{
	va_list arguments;
	char *text, *safe;

	va_start(arguments, format);
	text = format_list(format, arguments);
	va_end(arguments);
	safe = printable(text);
	fprintf(stderr, "tallytrace: %s\n", safe);
	free(safe);
	free(text);
}

void add_note(struct list *notes, const char *format, ...)
{
	va_list arguments;
	char *note;

	va_start(arguments, format);
	note = format_list(format, arguments);
	va_end(arguments);
	if (has_text(notes, note))
		free(note);
	else
		list_add(notes, note);
}

/* The length of the UTF-8 sequence at @text, or 0 if it is invalid. */
static size_t decode(const char *text, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;
	size_t length;

	*code = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;
	length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

/* Controls, line and paragraph separators, and what reorders the text around it. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x61c || code == 0x200e ||
	       code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

char *printable(const char *text)
{
	char *result = zeroed(4 * strlen(text) + 1, 1);
	char *end = result;

	while (*text) {
		uint32_t code;
		size_t length = decode(text, &code);

		if (!length || is_control(code)) {
			/* The rest of the sequence is invalid on its own, and follows the same way. */
			end += sprintf(end, "\\x%02x", (uint8_t)*text++);
			continue;
		}
		if (code == '\\')
			*end++ = '\\';
		end = mempcpy(end, text, length);
		text += length;
	}
	return must(realloc(result, end - result + 1));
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

static size_t edit_distance(const char *a, const char *b)
{
	size_t length = strlen(b);
	size_t *row = zeroed(length + 1, sizeof(*row));
	size_t distance;

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replace = diagonal +
					 (tolower((uint8_t)*a) != tolower((uint8_t)b[j - 1]));
			size_t insert = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);

			diagonal = row[j];
			row[j] = replace < insert ? replace : insert;
		}
	}
	distance = row[length];
	free(row);
	return distance;
}

char *suggestion(const char *word, const struct list *names)
{
	size_t least = 3 + strlen(word) / 6;
	const char *best = NULL;
	char *text;

	for (size_t i = 0; i < names->count; i++) {
		size_t distance = edit_distance(word, names->items[i]);

		if (distance < least) {
			least = distance;
			best = names->items[i];
		}
	}
	if (best)
		return format_text("did you mean \"%s\"?", best);
	text = copy_text(names->count ? "choose from" : "there are none");
	for (size_t i = 0; i < names->count && i <= NAMES_LISTED; i++) {
		char *longer = format_text("%s%s %s", text, i ? "," : "",
					   i < NAMES_LISTED ? (char *)names->items[i] : "...");

		free(text);
		text = longer;
	}
	return text;
}

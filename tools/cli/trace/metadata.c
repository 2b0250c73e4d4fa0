// SPDX-License-Identifier: MIT
#include <byteswap.h>
#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>
#include <json-c/json.h>
#include <tallytrace/packet.h>

#include "trace/metadata.h"
#include "util/memory.h"

#define SIGNATURE "/* CTF 1.8"
/* CTF 2 is a series of fragments, each of which is this byte and a JSON object. */
#define FRAGMENT_START 0x1e
#define JSON_DEPTH_MAX 256

/* Returns false if the file ends first. */
static bool copy_bytes(FILE *from, FILE *to, size_t count)
{
	for (int byte; count && (byte = getc(from)) != EOF; count--)
		putc(byte, to);
	return !count;
}

/* Returns false if a packet is cut or damaged. */
static bool unpack(FILE *from, FILE *to, bool swapped)
{
	struct tallytrace_metadata_packet header;
	size_t size;

	while ((size = fread(&header, 1, sizeof(header), from)) == sizeof(header)) {
		uint32_t content = (swapped ? bswap_32(header.content_bits) : header.content_bits) /
				   8;
		uint32_t packet = (swapped ? bswap_32(header.packet_bits) : header.packet_bits) / 8;

		if (header.magic != (swapped ? bswap_32(TALLYTRACE_METADATA_MAGIC) :
					       TALLYTRACE_METADATA_MAGIC) ||
		    content < sizeof(header) || content > packet ||
		    !copy_bytes(from, to, content - sizeof(header)) ||
		    fseeko(from, (off_t)packet - content, SEEK_CUR))
			return false;
	}
	return !size;
}

/* Returns what follows the comment, string or character at @text, or NULL if that does not end. */
static const char *skip_token(const char *text)
{
	if (!strncmp(text, "/*", 2)) {
		text = strstr(text + 2, "*/");
		return text ? text + 2 : NULL;
	}
	if (*text != '"')
		return text + 1;
	for (text++; *text && *text != '"'; text++)
		text += *text == '\\' && text[1];
	return *text ? text + 1 : NULL;
}

/* Returns the length of the whole declarations, with the comments and spaces that follow them. */
static size_t whole_length(const char *text)
{
	const char *end = text;
	long depth = 0;

	for (const char *at = text, *next; *at && (next = skip_token(at)); at = next) {
		depth += (*at == '{') - (*at == '}');
		if ((*at == ';' && !depth) || (at == end && (isspace((uint8_t)*at) || *at == '/')))
			end = next;
	}
	return (size_t)(end - text);
}

/* Tells whether @text is one JSON object and no more, and notes whether that declares an event. */
static bool is_whole_fragment(struct json_tokener *parser, const char *text, size_t length,
			      bool *has_event)
{
	struct json_object *fragment;
	const char *type;
	bool whole;

	json_tokener_reset(parser);
	fragment = json_tokener_parse_ex(parser, text, (int)MIN(length, INT_MAX));
	type = json_object_get_string(json_object_object_get(fragment, "type"));
	whole = type && json_tokener_get_parse_end(parser) == length;
	*has_event |= whole && !strcmp(type, "event-record-class");
	json_object_put(fragment);
	return whole;
}

static char *intact_fragments(FILE *file)
{
	struct json_tokener *parser = must(json_tokener_new_ex(JSON_DEPTH_MAX));
	GString *kept = g_string_new(NULL);
	bool whole = true, has_event = false;
	char *text = NULL;
	size_t room = 0;
	ssize_t length;

	json_tokener_set_flags(parser, JSON_TOKENER_STRICT);
	getc(file);
	while (whole && (length = getdelim(&text, &room, FRAGMENT_START, file)) > 0) {
		bool has_next = text[length - 1] == FRAGMENT_START;

		whole = is_whole_fragment(parser, text, (size_t)length - has_next, &has_event);
		if (!whole)
			break;
		g_string_append_len(g_string_append_c(kept, FRAGMENT_START), text,
				    length - has_next);
		/* The file must not end with the start of a fragment. */
		whole = !has_next || ungetc(getc(file), file) != EOF;
	}
	free(text);
	json_tokener_free(parser);
	if (!has_event)
		g_string_truncate(kept, 0);
	return g_string_free(kept, whole);
}

static char *intact_part_of(FILE *file)
{
	uint32_t magic = 0;
	bool whole = true;
	size_t size, kept;
	char *text = NULL;
	FILE *out;

	if (fread(&magic, sizeof(magic), 1, file) != 1 || fseeko(file, 0, SEEK_SET))
		return g_strdup("");
	if (*(char *)&magic == FRAGMENT_START)
		return intact_fragments(file);
	out = must(open_memstream(&text, &size));
	if (magic == TALLYTRACE_METADATA_MAGIC || magic == bswap_32(TALLYTRACE_METADATA_MAGIC)) {
		fputs(SIGNATURE " */\n", out);
		whole = unpack(file, out, magic != TALLYTRACE_METADATA_MAGIC);
	} else if (!memcmp(&magic, SIGNATURE, sizeof(magic))) {
		copy_bytes(file, out, SIZE_MAX);
	}
	text = must(fclose(out) ? NULL : text);
	kept = whole_length(text);
	if (whole && !text[kept]) {
		free(text);
		return NULL;
	}
	text[kept] = '\0';
	if (!strstr(text, "\nevent {"))
		*text = '\0';
	return text;
}

static FILE *open_metadata(const char *folder)
{
	g_autofree char *path = g_build_filename(folder, "metadata", NULL);

	return fopen(path, "re");
}

enum metadata_format metadata_format(const char *folder)
{
	struct tallytrace_metadata_packet start = {};
	FILE *file = open_metadata(folder);
	size_t size = file ? fread(&start, 1, sizeof(start), file) : 0;

	if (file)
		fclose(file);
	if (size && *(char *)&start == FRAGMENT_START)
		return METADATA_CTF_2;
	return start.magic == TALLYTRACE_METADATA_MAGIC && start.major == 2 ?
		       METADATA_CTF_2_PACKETS :
		       METADATA_OTHER;
}

char *metadata_intact_part(const char *folder)
{
	FILE *file = open_metadata(folder);
	char *text = file ? intact_part_of(file) : errno == ENOENT ? g_strdup("") : NULL;

	if (file)
		fclose(file);
	return text;
}

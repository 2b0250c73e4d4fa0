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
#include <tallytrace/packet.h>

#include "trace/metadata.h"
#include "util/memory.h"

#define SIGNATURE "/* CTF 1.8"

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

static char *intact_part_of(FILE *file)
{
	uint32_t magic = 0;
	bool whole = true;
	size_t size, kept;
	char *text = NULL;
	FILE *out;

	if (fread(&magic, sizeof(magic), 1, file) != 1 || fseeko(file, 0, SEEK_SET))
		return g_strdup("");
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

char *metadata_intact_part(const char *folder)
{
	char *path = g_build_filename(folder, "metadata", NULL);
	FILE *file = fopen(path, "re");
	char *text = file ? intact_part_of(file) : errno == ENOENT ? g_strdup("") : NULL;

	if (file)
		fclose(file);
	free(path);
	return text;
}

// SPDX-License-Identifier: GPL-2.0-only
/* Writes captured values as MessagePack, each in its shortest form, in any context. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "filter/program.h"

/* A tag that is followed by a number has siblings for 2, 4 and 8 bytes right after it. */
enum pack_tag {
	PACK_SHORT_MAP = 0x80,
	PACK_SHORT_ARRAY = 0x90,
	PACK_SHORT_STRING = 0xa0,
	PACK_NIL = 0xc0,
	PACK_UNSIGNED_8 = 0xcc,
	PACK_SIGNED_8 = 0xd0,
	PACK_STRING_8 = 0xd9,
	PACK_ARRAY_16 = 0xdc,
	PACK_ARRAY_32 = 0xdd,
};

/* Values and lengths up to these fit in the tag itself. */
#define SHORT_INTEGER_MIN (-32)
#define SHORT_INTEGER_MAX 127
#define SHORT_ARRAY_MAX	  15
#define SHORT_STRING_MAX  31

/* Each put function returns false if there was no room. */
struct packer {
	u8 *next;
	u8 *end;
};

/* @tag, then the low @size bytes of @number, most significant first. */
static bool put_tagged(struct packer *p, u8 tag, u64 number, size_t size)
{
	if (size >= (size_t)(p->end - p->next))
		return false;
	*p->next++ = tag;
	while (size--)
		*p->next++ = number >> 8 * size;
	return true;
}

static bool put_tag(struct packer *p, u8 tag)
{
	return put_tagged(p, tag, 0, 0);
}

/* Picks the first sibling of @tag_8 that is wide enough for @magnitude. */
static bool put_number(struct packer *p, u8 tag_8, u64 number, u64 magnitude)
{
	unsigned int order = (magnitude > U8_MAX) + (magnitude > U16_MAX) + (magnitude > U32_MAX);

	return put_tagged(p, tag_8 + order, number, 1U << order);
}

static bool put_integer(struct packer *p, const struct ctf_field *field, const u8 *data)
{
	u64 value = filter_load(field, data);

	if (field->is_signed && (s64)value < 0) {
		if ((s64)value >= SHORT_INTEGER_MIN)
			return put_tag(p, value);
		return put_number(p, PACK_SIGNED_8, value, ~value << 1);
	}
	if (value <= SHORT_INTEGER_MAX)
		return put_tag(p, value);
	return put_number(p, PACK_UNSIGNED_8, value, value);
}

static bool put_string(struct packer *p, const char *text, size_t length)
{
	bool fits = length <= SHORT_STRING_MAX ? put_tag(p, PACK_SHORT_STRING | length) :
						 put_number(p, PACK_STRING_8, length, length);

	if (!fits || length > (size_t)(p->end - p->next))
		return false;
	memcpy(p->next, text, length);
	p->next += length;
	return true;
}

static bool put_word(struct packer *p, const char *word)
{
	return put_string(p, word, strlen(word));
}

static bool put_array_header(struct packer *p, size_t count)
{
	if (count <= SHORT_ARRAY_MAX)
		return put_tag(p, PACK_SHORT_ARRAY | count);
	if (count <= U16_MAX)
		return put_tagged(p, PACK_ARRAY_16, count, sizeof(u16));
	return put_tagged(p, PACK_ARRAY_32, count, sizeof(u32));
}

static bool put_list(struct packer *p, const struct ctf_field *field, struct filter_span span)
{
	bool fits = put_array_header(p, span.count);

	for (size_t i = 0; i < span.count && fits; i++)
		fits = put_integer(p, field, span.data + i * (field->bits / 8));
	return fits;
}

static bool put_enumeration(struct packer *p, const struct ctf_field *field, const u8 *data)
{
	return put_tag(p, PACK_SHORT_MAP | 2) && put_word(p, "type") && put_word(p, "enum") &&
	       put_word(p, "value") && put_integer(p, field, data);
}

/* Also false if @source cannot be read. */
static bool put_source(struct packer *p, const struct filter_source *source,
		       const struct filter_input *input)
{
	const struct ctf_field *field = source->value.field;
	struct filter_scratch scratch;
	struct filter_span span = filter_source_read(source, input, &scratch);
	const char *text = (const char *)span.data;

	if (!span.data)
		return false;
	if (source->type == TYPE_TEXT)
		return put_string(p, text, strnlen(text, span.count));
	if (source->type == TYPE_LIST)
		return put_list(p, field, span);
	if (field->kind == CTF_ENUM)
		return put_enumeration(p, field, span.data);
	return put_integer(p, field, span.data);
}

size_t filter_capture(struct filter_program *const *programs, unsigned int count, const u8 *payload,
		      size_t size, struct lttng_frame *frame, u8 *out, size_t room)
{
	const struct filter_input input = { payload, size, frame };
	/* lttng-sessiond expects every element, so a byte is held back for each one's nil. */
	struct packer p = { .next = out, .end = out + room - count };

	put_array_header(&p, count);
	for (unsigned int i = 0; i < count; i++) {
		u8 *start = p.next;

		p.end++;
		if (!programs[i] || !put_source(&p, programs[i]->sources, &input)) {
			p.next = start;
			put_tag(&p, PACK_NIL);
		}
	}
	return p.next - out;
}

// SPDX-License-Identifier: MIT
/* Knows only the forms that captures have, which spares the library a dependency. */
#include "captures.h"

struct input {
	const uint8_t *at, *end;
};

/* One header. An array or a map is followed by its @nr_items. */
struct item {
	bool is_integer, is_map;
	int64_t value;
	size_t nr_items;
	const uint8_t *text; /* it ends where the next item begins */
};

static uint64_t take_big_endian(struct input *in, unsigned int size)
{
	uint64_t value = 0;

	for (; size && in->at < in->end; size--)
		value = value << 8 | *in->at++;
	return value;
}

static struct item take_text(struct input *in, uint64_t size)
{
	struct item item = { .text = in->at };

	in->at = size < (size_t)(in->end - in->at) ? in->at + size : in->end;
	return item;
}

static struct item take_item(struct input *in)
{
	uint8_t tag = in->at < in->end ? *in->at++ : 0xc0;
	unsigned int size = 1U << (tag & 3), unused = (64 - 8 * size) & 63;
	struct item item = { .is_integer = true };

	switch (tag) {
	case 0x00 ... 0x7f:
	case 0xe0 ... 0xff:
		item.value = tag < 0x80 ? tag : tag - 0x100;
		return item;
	case 0xcc ... 0xcf:
		item.value = (int64_t)take_big_endian(in, size);
		return item;
	case 0xd0 ... 0xd3:
		item.value = (int64_t)(take_big_endian(in, size) << unused) >> unused;
		return item;
	case 0x80 ... 0x8f:
		return (struct item){ .is_map = true, .nr_items = (size_t)2 * (tag & 0xf) };
	case 0xde:
		return (struct item){ .is_map = true, .nr_items = 2 * take_big_endian(in, 2) };
	case 0x90 ... 0x9f:
		return (struct item){ .nr_items = tag & 0xf };
	case 0xdc:
		return (struct item){ .nr_items = take_big_endian(in, 2) };
	case 0xa0 ... 0xbf:
		return take_text(in, tag & 0x1f);
	case 0xd9 ... 0xda:
		return take_text(in, take_big_endian(in, tag - 0xd8));
	default:
		return (struct item){};
	}
}

/* An enumeration is a map, whose only integer is its value. */
static bool take_capture(struct input *in, int64_t *value)
{
	struct item capture = take_item(in);

	for (size_t left = capture.nr_items; left && in->at < in->end; left--) {
		struct item part = take_item(in);

		left += part.nr_items;
		if (capture.is_map && part.is_integer)
			capture = part;
	}
	*value = capture.value;
	return capture.is_integer;
}

uint32_t tt_captures_decode(const uint8_t *bytes, size_t size, int64_t *values, unsigned int count)
{
	struct input in = { bytes, bytes + size };
	uint32_t present = 0;

	take_item(&in);
	for (unsigned int i = 0; i < count; i++)
		present |= (uint32_t)take_capture(&in, &values[i]) << i;
	return present;
}

const char *tt_captures_text(const uint8_t *bytes, size_t size, unsigned int index, size_t *length)
{
	struct input in = { bytes, bytes + size };
	const uint8_t *text;
	int64_t unused;

	take_item(&in);
	while (index--)
		take_capture(&in, &unused);
	text = take_item(&in).text;
	*length = text ? (size_t)(in.at - text) : 0;
	return (const char *)text;
}

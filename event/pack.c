// SPDX-License-Identifier: GPL-2.0-only
/* Lays out a payload by its description, for the events that are not hot enough to do it by hand. */
#include <linux/export.h>

#include "ctf/put.h"
#include "ctf/types.h"
#include "event/dispatch.h"

/*
 * Returns NULL if there is no room. @before is the previous field's value, which is the length if
 * this is a sequence.
 */
static u8 *pack(u8 *out, size_t room, const struct ctf_field *field, u64 value, u64 before)
{
	const char *data = (const char *)(unsigned long)value;
	size_t size = ctf_fixed_size(field);

	switch (field->kind) {
	case CTF_INTEGER:
	case CTF_ENUM:
		if (field->is_big_endian)
			value = swab64(value) >> (64 - field->bits);
		return room >= sizeof(value) ? lttng_put_low(out, value, size) : NULL;
	case CTF_STRING:
		data = data ?: "(null)";
		size = strnlen(data, room);
		return size < room ? lttng_put_string(out, data, size) : NULL;
	case CTF_SEQUENCE:
		if (before > U32_MAX || field->after_length)
			return NULL;
		size = DIV_ROUND_UP(before * field->bits, 8);
		fallthrough;
	case CTF_ARRAY:
		return size <= room ? lttng_put_bytes(out, data, size) : NULL;
	default:
		return NULL;
	}
}

void lttng_trace_to(const struct lttng_scope *target, const struct lttng_source *source,
		    const u64 *values, size_t count)
{
	struct lttng_frame *frame = lttng_take_frame(source);
	u8 *out;

	if (!frame)
		return;
	frame->target = target;
	if (!lttng_offer(source, frame))
		return;
	out = count == source->desc->nr_fields ? frame->payload : NULL;
	for (size_t i = 0; i < count && out; i++)
		out = pack(out, frame->payload + sizeof(frame->payload) - out,
			   &source->desc->fields[i], values[i], i ? values[i - 1] : 0);
	if (out)
		lttng_emit(frame, out - frame->payload);
	else
		lttng_lose(source, frame);
}
EXPORT_SYMBOL_GPL(lttng_trace_to);

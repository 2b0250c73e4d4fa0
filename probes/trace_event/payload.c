// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copies the fields of a raw record whose size varies, checking each against the record's bounds.
 */
#include <linux/uaccess.h>

#include "probes/trace_event/payload.h"

#define MAX_POINTED_STRING 255

static u8 *put_pointed_string(u8 *out, const char *string)
{
	char c;

	for (size_t i = 0; i < MAX_POINTED_STRING; i++) {
		if (copy_from_kernel_nofault(&c, string + i, 1) || !c)
			break;
		*out++ = c;
	}
	*out++ = '\0';
	return out;
}

static u8 *put_located(u8 *out, const u8 *end, const struct lttng_layout_step *step,
		       const u8 *record, size_t size)
{
	u32 word = *(const u32 *)(record + step->offset);
	size_t offset = (word & 0xffff) + (step->relative ? step->offset + sizeof(word) : 0);
	size_t length = word >> 16;

	if (offset + length > size || out + sizeof(u32) + length > end)
		return NULL;
	if (step->action == LTTNG_LAYOUT_STRING) {
		out = lttng_put_bytes(out, record + offset, strnlen(record + offset, length));
		*out++ = '\0';
		return out;
	}
	out = lttng_put_u32(out, length / step->size);
	return lttng_put_bytes(out, record + offset, round_down(length, step->size));
}

u8 *lttng_payload_step(u8 *out, const u8 *end, const struct lttng_layout_step *step,
		       const u8 *record, size_t size)
{
	const void *field = record + step->offset;

	if (step->action != LTTNG_LAYOUT_POINTED_STRING)
		return put_located(out, end, step, record, size);
	if (out + MAX_POINTED_STRING >= end)
		return NULL;
	return put_pointed_string(out, *(const char *const *)field);
}

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A filter's sources are the fields, context variables and strings that it reads. They have nothing
 * to do with the sources of events.
 */
#ifndef TALLYTRACE_FILTER_SOURCE_H
#define TALLYTRACE_FILTER_SOURCE_H

#include <linux/compiler.h>
#include <linux/swab.h>
#include <linux/types.h>

#include "filter/code.h"

enum filter_type {
	TYPE_INTEGER,
	TYPE_TEXT,
	TYPE_GLOB,
	TYPE_LIST, /* of integers; only a capture can use one whole */
};

/* One step of a skip plan: pass @offset bytes, then the string or sequence @field. */
struct filter_skip {
	size_t offset;
	const struct ctf_field *field;
};

struct filter_source {
	enum filter_type type;
	const struct filter_token *token;
	/* .field is NULL for a literal, and .read is NULL unless this is a context variable. */
	struct filter_variable value;

	/* A payload field starts @offset bytes after the last of @skips. */
	unsigned int nr_skips;
	const struct filter_skip *skips;
	size_t offset;
};

/* What a program runs on. */
struct filter_input {
	const u8 *payload;
	size_t size;
	struct lttng_frame *frame;
};

/* Room for a context variable. */
struct filter_scratch {
	u8 bytes[FILTER_MAX_VARIABLE_BYTES];
} __aligned(8);

/* @count integers, or text that ends at a NUL or after @count bytes. No @data is an error. */
struct filter_span {
	const u8 *data;
	size_t count;
};

/* Returns the number of steps over the whole payload, and stores them if @skips is given. */
unsigned int filter_plan_skips(const struct filter_symbols *symbols, struct filter_skip *skips);
/* @token is a reference, a string or a glob. @skips is the plan for @symbols. */
int filter_source_bind(struct filter_source *source, const struct filter_token *token,
		       const struct filter_symbols *symbols, const struct filter_skip *skips,
		       struct filter_reason *why);
/* "$ctx." for a context variable, to put before its name in a message. */
const char *filter_source_prefix(const struct filter_source *source);

/* Safe in any context. The span lies inside the payload, the frame, the code or @scratch. */
struct filter_span filter_source_read(const struct filter_source *source,
				      const struct filter_input *input,
				      struct filter_scratch *scratch);

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Integers are loaded as on a little-endian machine"
#endif

/* Widens the integer, or the element, of @field at @data. */
static __always_inline u64 filter_load(const struct ctf_field *field, const u8 *data)
{
	unsigned int unused = 64 - field->bits;
	u64 value = 0;

	if (field->bits == 32)
		__builtin_memcpy(&value, data, 4);
	else if (field->bits == 64)
		__builtin_memcpy(&value, data, 8);
	else if (field->bits == 16)
		__builtin_memcpy(&value, data, 2);
	else
		value = *data;
	value = field->is_big_endian ? swab64(value) : value << unused;
	return field->is_signed ? (u64)((s64)value >> unused) : value >> unused;
}

#endif

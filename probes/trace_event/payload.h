/* SPDX-License-Identifier: GPL-2.0-only */
/* Turning the raw record of a trace event into a payload. */
#ifndef TALLYTRACE_PROBES_TRACE_EVENT_PAYLOAD_H
#define TALLYTRACE_PROBES_TRACE_EVENT_PAYLOAD_H

#include <asm/word-at-a-time.h>

#include "ctf/put.h"
#include "probes/trace_event/layout.h"

/* A step of a dynamic field. Returns NULL if the record is not sound, or if it would pass @end. */
u8 *lttng_payload_step(u8 *out, const u8 *end, const struct lttng_layout_step *step,
		       const u8 *record, size_t size);

/* These two move whole words, and so may pass the ends of both fields by LTTNG_LAYOUT_SLACK. */
static __always_inline u8 *lttng_put_words(u8 *out, const u8 *from, size_t size)
{
	size_t done = 0;

	do {
		__builtin_memcpy(out + done, from + done, LTTNG_LAYOUT_SLACK);
		done += LTTNG_LAYOUT_SLACK;
	} while (unlikely(done < size));
	return out + size;
}

/* The raw buffer is never cleared, so the bytes after the NUL are another record's. */
static __always_inline u8 *lttng_put_text(u8 *out, const u8 *text, size_t size)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	unsigned long word, zeroes;
	u8 *end = out + size;

	for (;; text += sizeof(word)) {
		__builtin_memcpy(&word, text, sizeof(word));
		if (has_zero(word, &zeroes, &constants))
			break;
		out = lttng_put_u64(out, word);
		if (out >= end)
			return end;
	}
	word &= zero_bytemask(create_zero_mask(prep_zero_mask(word, zeroes, &constants)));
	out = lttng_put_u64(lttng_put_u64(out, word), 0);
	while (unlikely(out < end)) {
		out = lttng_put_u64(out, 0);
		/* This keeps the compiler from making the loop a call of memset(). */
		OPTIMIZER_HIDE_VAR(out);
	}
	return end;
}

/* Takes steps from *@step on, up to the end or to one of a dynamic field. */
static __always_inline u8 *lttng_put_fixed_fields(u8 *out, const struct lttng_layout_step **step,
						  const u8 *record)
{
	for (const struct lttng_layout_step *at = *step;; at++) {
		if (at->action == LTTNG_LAYOUT_COPY) {
			out = lttng_put_words(out, record + at->offset, at->size);
		} else if (at->action == LTTNG_LAYOUT_TEXT) {
			out = lttng_put_text(out, record + at->offset, at->size);
		} else {
			*step = at;
			return out;
		}
	}
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Turning one of perf's raw records into a payload. */
#ifndef TALLYTRACE_PROBES_TRACE_EVENT_PAYLOAD_H
#define TALLYTRACE_PROBES_TRACE_EVENT_PAYLOAD_H

#include <asm/word-at-a-time.h>

#include "base/frame.h"
#include "ctf/put.h"
#include "probes/trace_event/layout.h"

/* A step of a dynamic field. Returns NULL if the record is not sound, or if it would pass @end. */
u8 *lttng_payload_step(u8 *out, const u8 *end, const struct lttng_layout_step *step,
		       const u8 *record, size_t size);

/* perf does not clear its buffer, so the bytes after the NUL are another record's. */
static __always_inline u8 *lttng_put_text(u8 *out, const u8 *text, size_t size)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	unsigned long keep = ~0UL, word, zeroes;
	const u8 *end = out + size;

	for (; out + sizeof(word) <= end; text += sizeof(word)) {
		__builtin_memcpy(&word, text, sizeof(word));
		word &= keep;
		if (has_zero(word, &zeroes, &constants)) {
			word &= zero_bytemask(
				create_zero_mask(prep_zero_mask(word, zeroes, &constants)));
			keep = 0;
		}
		out = lttng_put_u64(out, word);
	}
	while (out < end) {
		keep = keep ? *text++ : 0;
		*out++ = keep;
	}
	return out;
}

/* Returns the payload's end, or NULL. */
static __always_inline u8 *lttng_payload_from_record(struct lttng_frame *frame,
						     const struct lttng_layout *layout,
						     const u8 *record, size_t size)
{
	/* What the dynamic fields take leaves room for all the fixed ones. */
	const u8 *end = frame->payload + sizeof(frame->payload) - layout->record_size;
	u8 *out = size < layout->record_size ? NULL : frame->payload;

	for (const struct lttng_layout_step *step = layout->steps; out && step->action; step++)
		if (step->action == LTTNG_LAYOUT_COPY)
			out = lttng_put_short(out, record + step->offset, step->size);
		else if (step->action == LTTNG_LAYOUT_TEXT)
			out = lttng_put_text(out, record + step->offset, step->size);
		else
			out = lttng_payload_step(out, end, step, record, size);
	return out;
}

#endif

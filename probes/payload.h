/* SPDX-License-Identifier: GPL-2.0-only */
/* Turning one of perf's raw records into a payload. */
#ifndef TALLYTRACE_PROBES_PAYLOAD_H
#define TALLYTRACE_PROBES_PAYLOAD_H

#include "core/frame.h"
#include "ctf/put.h"
#include "probes/layout.h"

/* Any step but a copy. Returns NULL if the record is not sound, or if it would pass @end. */
u8 *lttng_payload_step(u8 *out, const u8 *end, const struct lttng_layout_step *step,
		       const u8 *record, size_t size);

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
			out = lttng_put_bytes(out, record + step->offset, step->size);
		else
			out = lttng_payload_step(out, end, step, record, size);
	return out;
}

#endif

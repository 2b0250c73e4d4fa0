/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing a record in a channel. sink/direct.h shares the part that is in line here. */
#ifndef TALLYTRACE_SINK_RECORD_H
#define TALLYTRACE_SINK_RECORD_H

#include "lttng-events.h"
#include "ring/set.h"

struct lttng_event_stacks;

/* A channel's struct lttng_sink_ops. */
void lttng_channel_deliver(const struct lttng_event *event, struct lttng_frame *frame, size_t size);
void lttng_channel_count_lost(const struct lttng_event *event, long count, bool here);

/* Passes on the packets that ring_leave() has asked to be published. */
void lttng_publish(struct ring_stream *stream, const struct lttng_frame *frame);
/* The slow path, for an event that has stacks after its payload. @stacks is NULL for any other. */
void lttng_record_with_stacks(const struct lttng_channel_event *event, struct lttng_frame *frame,
			      size_t size, const struct lttng_event_stacks *stacks);

/* True if no counter's gap has opened or closed on this CPU since @ring last reported them. */
static __always_inline bool lttng_gaps_reported(const struct ring *ring,
						const struct lttng_frame *frame)
{
	return READ_ONCE(ring->gap_epoch) == READ_ONCE(frame->cpu->gap_epoch);
}

/*
 * After ring_enter(), and with the channel's counters and the time @now read, this writes a record
 * up to its payload, which goes to *@out. @size counts that and the stacks' entries. It returns
 * false if the open packet has no room, or if something rare is due: a gap to report, a long header,
 * or readings that an interrupt has made stale. The slow path then starts afresh.
 */
static __always_inline bool lttng_record_begin(const struct lttng_channel_event *event,
					       const struct lttng_channel *channel,
					       struct ring *ring, struct lttng_frame *frame,
					       u64 now, size_t size, bool may_call, u8 **out)
{
	/* Whoever records after this makes the reservation fail, and before it, the frame stale. */
	unsigned long head = ring_head(ring);

	/* A clock that has stepped back fails the test of the span too. */
	if (unlikely(READ_ONCE(frame->stale) || !lttng_gaps_reported(ring, frame) ||
		     now - READ_ONCE(ring->last_time) >= event->header_span ||
		     !ring_reserve(ring, head, now, event->overhead + size, out)))
		return false;
	*out = ctf_put_header(*out, channel->header, false, event->id, now);
	*out = lttng_contexts_write(&channel->contexts, frame, *out, may_call);
	return true;
}

#endif

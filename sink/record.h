/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The hot path: from a probe's payload to a record in each channel that wants it. The
 * hottest probes have it in line. All that is rare is in sink/record.c.
 */
#ifndef TALLYTRACE_SINK_RECORD_H
#define TALLYTRACE_SINK_RECORD_H

#include "lttng-events.h"
#include "ring/set.h"

struct lttng_event_stacks;

/* A channel's struct lttng_sink_ops. */
void lttng_channel_deliver(const struct lttng_event *event, struct lttng_frame *frame, size_t size);
void lttng_channel_count_lost(const struct lttng_event *event, long count, bool here);

void lttng_publish(struct ring_stream *stream, const struct lttng_frame *frame);
void lttng_record_slowly(const struct lttng_channel_event *event, struct lttng_frame *frame,
			 size_t size);
/* The slow path, for an event that has stacks after its payload. @stacks is NULL for any other. */
void lttng_record_with_stacks(const struct lttng_channel_event *event, struct lttng_frame *frame,
			      size_t size, const struct lttng_event_stacks *stacks);

static __always_inline u8 *lttng_fill(u8 *out, const struct lttng_channel *channel, u32 id,
				      struct lttng_frame *frame, bool extended, u64 now,
				      const void *payload, size_t size)
{
	out = ctf_put_header(out, channel->header, extended, id, now);
	out = lttng_contexts_write(&channel->contexts, frame, out);
	return lttng_put_short(out, payload, size);
}

/* True if no counter's gap has opened or closed on this CPU since @ring last reported them. */
static __always_inline bool lttng_gaps_reported(const struct ring *ring,
						const struct lttng_frame *frame)
{
	return READ_ONCE(ring->gap_epoch) == READ_ONCE(frame->cpu->gap_epoch);
}

/*
 * Writes one record if the open packet has room and nothing rare is due: a gap to report, a long
 * header, or counters that an interrupt has made stale. Otherwise the slow path starts afresh.
 */
static __always_inline void lttng_record(const struct lttng_channel_event *event,
					 struct lttng_frame *frame, size_t size, size_t stacks_size)
{
	const struct lttng_channel *channel = event->channel;
	struct ring_stream *stream = raw_cpu_ptr(channel->streams);
	struct ring *ring = &stream->ring;
	unsigned long head;
	u8 *out;
	u64 now;

	ring_enter(ring);
	head = ring_head(ring);
	if (channel->contexts.values) {
		lttng_views_read(frame, channel->contexts.values);
		if (unlikely(READ_ONCE(frame->stale) || !lttng_gaps_reported(ring, frame)))
			goto slow;
	}
	now = ring_clock();
	/* A clock that has stepped back fails this test too. */
	if (unlikely(now - READ_ONCE(ring->last_time) >= event->header_span ||
		     !ring_reserve(ring, head, now, event->overhead + stacks_size + size, &out)))
		goto slow;
	lttng_fill(out, channel, event->id, frame, false, now, frame->payload, size);
	if (ring_leave(ring))
		lttng_publish(stream, frame);
	return;

slow:
	if (ring_leave(ring))
		lttng_publish(stream, frame);
	lttng_record_slowly(event, frame, size);
}

/* The first event that wants a payload. */
struct lttng_taker {
	const struct lttng_event *event;
	unsigned int flags; /* 0 if it is its source's sole event */
};

/*
 * lttng_offer() and lttng_emit() for the hottest probes. In the usual case one channel records the
 * source, with no scope or filter, and these make no call.
 */
static __always_inline bool lttng_offer_inline(const struct lttng_source *source,
					       struct lttng_frame *frame, struct lttng_taker *taker)
{
	/* Partner: set_sole(). The event, its channel and the rings are set up. */
	*taker = (struct lttng_taker){ smp_load_acquire(&source->sole) };
	if (unlikely(!taker->event))
		taker->event = lttng_next_event(&source->events.first, frame, &taker->flags);
	if (!taker->event)
		lttng_leave(frame);
	return taker->event;
}

static __always_inline void lttng_emit_inline(struct lttng_taker taker, struct lttng_frame *frame,
					      size_t size)
{
	if (unlikely(taker.flags))
		return lttng_emit_from(taker.event, frame, size, taker.flags);
	lttng_record(lttng_channel_event_of(taker.event), frame, size, 0);
	lttng_leave(frame);
}

#endif

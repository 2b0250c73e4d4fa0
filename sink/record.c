// SPDX-License-Identifier: GPL-2.0-only
/* Writes a record of any event in a channel, and all that is rare: new packets, gaps and losses. */
#include "context/counters.h"
#include "context/event-stacks.h"
#include "sink/record.h"

/* With interrupts off, only NMIs can make a reservation fail. */
#define MAX_ATTEMPTS 16

void lttng_publish(struct ring_stream *stream, const struct lttng_frame *frame)
{
	ring_publish(&stream->ring);
	lttng_allow_self_events(frame, true);
	ring_stream_notify(stream);
	lttng_allow_self_events(frame, false);
}

/*
 * If something interrupted us, it has recorded later values, and ours would make the counters fall
 * in the stream. So they are read again. Returns true if that happened.
 */
static bool refresh_counters(struct lttng_frame *frame, u64 wanted)
{
	u32 stale = READ_ONCE(frame->stale);

	if (stale) {
		WRITE_ONCE(frame->stale, false);
		frame->have_values = 0;
		frame->have_time = false;
	}
	lttng_views_read(frame, wanted);
	return stale;
}

/*
 * Writes any record that has room. Interrupts are off. @notice is what a gap's event reports, and
 * NULL for any other. The result is RING_RACED if an NMI has reported that meanwhile, or for another
 * event, if reading the counters has opened a gap, which must be told first.
 */
static enum ring_result write_slowly(const struct lttng_channel_event *event,
				     struct lttng_frame *frame, const void *payload, size_t size,
				     const struct lttng_event_stacks *stacks,
				     const struct lttng_gap_notice *notice)
{
	const struct lttng_channel *channel = event->channel;
	struct ring_stream *stream = raw_cpu_ptr(channel->streams);
	size_t body = channel->contexts.fixed_size + lttng_stacks_size(&channel->contexts, frame) +
		      size + (stacks ? lttng_event_stacks_size(stacks, frame) : 0);
	unsigned int attempts = MAX_ATTEMPTS;
	struct ring *ring = &stream->ring;
	enum ring_result result;
	bool extended;
	u8 *record, *out;
	u64 now;

	ring_enter(ring);
	ring_enter_slow();
	do {
		unsigned long head = ring_head(ring);

		refresh_counters(frame, channel->contexts.values);
		if (notice ? !lttng_gap_is_due(notice) : !lttng_gaps_reported(ring, frame)) {
			result = RING_RACED;
			break;
		}
		now = ring_now(ring);
		extended = now - READ_ONCE(ring->last_time) >= event->header_span;
		result = ring_reserve_slow(ring, head, now,
					   ctf_header_size(channel->header, extended) + body,
					   &record);
	} while (result == RING_RACED && --attempts);

	if (result == RING_DONE) {
		/* This comes first, or an NMI or the wake-up below would report the gap again. */
		if (notice) {
			lttng_gap_reported(notice);
			ring_set_gap_bits(ring, record, notice->bit);
		}
		out = ctf_put_header(record, channel->header, extended, event->id, now);
		out = lttng_contexts_write(&channel->contexts, frame, out, true);
		out = lttng_put_bytes(out, payload, size);
		if (stacks)
			lttng_event_stacks_write(stacks, frame, out);
	}
	if (ring_leave(ring))
		lttng_publish(stream, frame);
	return result;
}

/*
 * Records the gaps that this CPU's stream has not reported yet. No record may follow unless it gives
 * RING_DONE, since a reader would take that record's values for true ones.
 */
static noinline enum ring_result report_gaps(const struct lttng_channel *channel,
					     struct lttng_frame *frame)
{
	struct ring *ring = &raw_cpu_ptr(channel->streams)->ring;
	const struct lttng_contexts *contexts = &channel->contexts;
	unsigned int epoch = READ_ONCE(frame->cpu->gap_epoch);
	enum ring_result result = RING_DONE;
	struct lttng_gap_notice notice;

	for (unsigned int i = 0; result == RING_DONE && i < contexts->nr_counter_fields; i++) {
		while (result == RING_DONE && lttng_gap_pending(contexts, i, &notice))
			result = write_slowly(&channel->gap_event, frame, notice.payload,
					      notice.size, NULL, &notice);
		/*
		 * This may undo an NMI's change to the bits. That is either to a field still to
		 * come, or later than @epoch, so it is made again before the next record.
		 */
		WRITE_ONCE(ring->gap_bits,
			   (ring->gap_bits & ~BIT_ULL(i)) |
				   (lttng_gap_reported_open(contexts, i) ? BIT_ULL(i) : 0));
	}
	/* An NMI may have stored a newer epoch, so a failure stores one that cannot be current. */
	WRITE_ONCE(ring->gap_epoch, result == RING_DONE ? epoch : epoch - 1);
	return result;
}

void lttng_record_with_stacks(const struct lttng_channel_event *event, struct lttng_frame *frame,
			      size_t size, const struct lttng_event_stacks *stacks)
{
	const struct lttng_channel *channel = event->channel;
	struct ring_stream *stream = raw_cpu_ptr(channel->streams);
	enum ring_result result = RING_RACED;
	struct lttng_irq_state irqs;

	if (stream->excluded)
		return;
	irqs = lttng_irq_save(frame);
	if (!lttng_channel_is_recording(channel))
		goto done;
	/*
	 * The values that are recorded must be ones that the filter accepted, so it runs again if
	 * they have changed.
	 */
	if (refresh_counters(frame, channel->contexts.values) &&
	    READ_ONCE(event->event.flags) & LTTNG_EVENT_FILTERED &&
	    !lttng_event_accepts(&event->event, frame, size))
		goto done;
	for (int attempt = 0; result == RING_RACED && attempt < MAX_ATTEMPTS; attempt++) {
		result = lttng_gaps_reported(&stream->ring, frame) ? RING_DONE :
								     report_gaps(channel, frame);
		if (result == RING_DONE)
			result = write_slowly(event, frame, frame->payload, size, stacks, NULL);
	}
	if (result != RING_DONE)
		ring_count_lost(&stream->ring);
done:
	lttng_irq_restore(frame, irqs);
}

void lttng_channel_deliver(const struct lttng_event *event, struct lttng_frame *frame, size_t size)
{
	const struct lttng_channel_event *own = lttng_channel_event_of(event);
	const struct lttng_channel *channel = own->channel;
	struct ring_stream *stream = raw_cpu_ptr(channel->streams);
	size_t stacks_size = lttng_stacks_size(&channel->contexts, frame);
	bool has_room;
	u8 *out;

	lttng_views_read(frame, channel->contexts.values);
	if (!frame->have_time) {
		frame->time = lttng_clock();
		frame->have_time = true;
	}
	ring_enter(&stream->ring);
	has_room = lttng_record_begin(own, channel, &stream->ring, frame, frame->time,
				      stacks_size + size, true, &out);
	if (likely(has_room))
		lttng_put_short(out, frame->payload, size);
	if (ring_leave(&stream->ring))
		lttng_publish(stream, frame);
	if (unlikely(!has_room))
		lttng_record_with_stacks(own, frame, size, NULL);
}

/* Returns this CPU's ring if the channel records this CPU, or else the first that it does. */
static struct ring *any_recorded_ring(const struct lttng_channel *channel)
{
	struct ring_stream *here = raw_cpu_ptr(channel->streams);
	unsigned int cpu;

	if (!here->excluded)
		return &here->ring;
	for_each_possible_cpu(cpu) {
		struct ring_stream *stream = per_cpu_ptr(channel->streams, cpu);

		if (ring_stream_ready(stream))
			return &stream->ring;
	}
	return &here->ring;
}

void lttng_channel_count_lost(const struct lttng_event *event, long count, bool here)
{
	const struct lttng_channel *channel = lttng_channel_event_of(event)->channel;

	if (!here)
		ring_add_lost(any_recorded_ring(channel), count);
	else if (lttng_channel_is_recording(channel))
		ring_add_lost(&raw_cpu_ptr(channel->streams)->ring, count);
}

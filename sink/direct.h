/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Direct recording, for the probes of switches and system calls. These run in task context, outside
 * perf's code, and mostly have a payload of fixed size. In the usual case they write it straight
 * into a channel's buffer, and make no call, so they have no registers to save.
 *
 * A probe goes through its source's events in three functions, each of which ends by jumping to a
 * later one. The frame's @link says where that one goes on.
 *
 *  1. The first serves one event, if it has no views and only the first few counters.
 *  2. The next serves all that may be direct, with the readings that the frame has so far.
 *  3. The last calls lttng_direct_offer(), and then serves the rest as any other probe does.
 */
#ifndef TALLYTRACE_SINK_DIRECT_H
#define TALLYTRACE_SINK_DIRECT_H

#include "counter/call-view.h"
#include "sink/record.h"

/* How a probe's function uses these. It is a constant. */
enum lttng_direct_flags {
	LTTNG_DIRECT_FIRST = BIT(0), /* function 1, whose frame has no readings */
	LTTNG_DIRECT_IN_CALL = BIT(1), /* the probe is a system call's */
};

/* What the probe does next. */
enum lttng_direct_step {
	LTTNG_DIRECT_WRITE, /* it writes the payload at @payload, and calls lttng_direct_end() */
	LTTNG_DIRECT_TEST, /* it writes the frame's payload, and calls lttng_direct_test() */
	LTTNG_DIRECT_NEXT, /* function 2 */
	LTTNG_DIRECT_OFFER, /* function 3 */
	LTTNG_DIRECT_DONE, /* lttng_direct_leave() */
};

struct lttng_direct {
	const struct lttng_event *event;
	struct ring_stream *stream;
	u8 *payload;
	u64 have_values;
	u64 time;
};

/* @state is LTTNG_STATE_IRQS_ON or 0. Returns NULL if the occurrence was counted as lost. */
static __always_inline struct lttng_frame *lttng_direct_enter(const struct lttng_source *source,
							      u32 state)
{
	struct lttng_frame *frame = lttng_take_first_frame(source, state);

	if (frame)
		frame->link = &source->events.first;
	return frame;
}

static __always_inline void lttng_direct_leave(struct lttng_frame *frame)
{
	lttng_leave_to(frame, 0);
}

/* lttng_offer() for the events that are left. */
static __always_inline bool lttng_direct_offer(struct lttng_frame *frame)
{
	if (unlikely(frame->unpublished)) {
		lttng_publish(frame->unpublished, frame);
		frame->unpublished = NULL;
	}
	return lttng_offer_from(frame->link, frame);
}

/* Takes the readings that the frame lacks. Returns false if that takes a call. */
static __always_inline bool lttng_direct_read(struct lttng_direct *direct,
					      struct lttng_frame *frame, u64 needs,
					      unsigned int how)
{
	u64 missing = needs & ~frame->have_values;

	if (how & LTTNG_DIRECT_FIRST) {
		direct->have_values = needs;
		return lttng_clock_quickly(&direct->time) &&
		       lttng_counters_read_quickly(frame, needs, true);
	}
	direct->have_values = frame->have_values | needs;
	direct->time = frame->time;
	if (!frame->have_time && !lttng_clock_quickly(&direct->time))
		return false;
	if (missing & LTTNG_CPU_VALUE_BITS &&
	    !lttng_counters_read_quickly(frame, missing & LTTNG_CPU_VALUE_BITS, true))
		return false;
	if (missing <= LTTNG_CPU_VALUE_BITS)
		return true;
	if (how & LTTNG_DIRECT_IN_CALL)
		return lttng_thread_and_call_derive_in_call(frame, missing);
	lttng_thread_and_call_derive(frame, missing);
	return true;
}

/* Returns false if an interrupt has finished a packet, which function 3 must then publish. */
static __always_inline bool lttng_direct_leave_ring(const struct lttng_direct *direct,
						    struct lttng_frame *frame)
{
	if (likely(!ring_leave_to(&direct->stream->ring, 0)))
		return true;
	frame->unpublished = direct->stream;
	return false;
}

static __always_inline enum lttng_direct_step lttng_direct_reserve(struct lttng_direct *direct,
								   struct lttng_frame *frame,
								   size_t size, unsigned int how)
{
	const struct lttng_channel_event *event = lttng_channel_event_of(direct->event);
	const struct lttng_channel *channel = event->channel;
	u64 needs = channel->contexts.values;

	if (how & LTTNG_DIRECT_FIRST && unlikely(needs >= BIT(LTTNG_FIRST_SLOTS)))
		return LTTNG_DIRECT_NEXT;
	if (unlikely(!lttng_direct_read(direct, frame, needs, how)))
		return LTTNG_DIRECT_OFFER;
	direct->stream = raw_cpu_ptr(channel->streams);
	ring_enter_first(&direct->stream->ring);
	if (likely(lttng_record_begin(event, channel, &direct->stream->ring, frame, direct->time,
				      size, false, &direct->payload)))
		return LTTNG_DIRECT_WRITE;
	lttng_direct_leave_ring(direct, frame);
	return LTTNG_DIRECT_OFFER;
}

/* Finds the next event after @link that wants the occurrence, whose payload has @size bytes. */
static __always_inline enum lttng_direct_step lttng_direct_begin(struct lttng_direct *direct,
								 struct lttng_frame *frame,
								 struct hlist_node *const *link,
								 size_t size, unsigned int how)
{
	const struct hlist_node *node = READ_ONCE(*link);

	for (; node; node = READ_ONCE(node->next)) {
		const struct lttng_event *event = hlist_entry(node, struct lttng_event,
							      source_node);
		unsigned int flags = lttng_event_flags(event);

		direct->event = event;
		if (likely(flags & LTTNG_EVENT_DIRECT)) {
			if (likely(!(flags & LTTNG_EVENT_FOLLOWS) ||
				   lttng_follows_current(event->followed)))
				return lttng_direct_reserve(direct, frame, size, how);
		} else if (flags & LTTNG_EVENT_FILTERED) {
			return LTTNG_DIRECT_TEST;
		} else if (flags) {
			return LTTNG_DIRECT_OFFER;
		}
	}
	return LTTNG_DIRECT_DONE;
}

/* Returns true if the event was the source's last. Otherwise the frame goes on after it. */
static __always_inline bool lttng_direct_pass(const struct lttng_direct *direct,
					      struct lttng_frame *frame)
{
	if (likely(!READ_ONCE(direct->event->source_node.next)))
		return true;
	frame->link = &direct->event->source_node.next;
	return false;
}

static __always_inline enum lttng_direct_step lttng_direct_end(const struct lttng_direct *direct,
							       struct lttng_frame *frame)
{
	bool is_published = lttng_direct_leave_ring(direct, frame);

	if (is_published && lttng_direct_pass(direct, frame))
		return LTTNG_DIRECT_DONE;
	frame->link = &direct->event->source_node.next;
	frame->have_values = direct->have_values;
	frame->time = direct->time;
	frame->have_time = true;
	return is_published ? LTTNG_DIRECT_NEXT : LTTNG_DIRECT_OFFER;
}

/*
 * Passes over a filtered event if its precondition is enough to reject the frame's payload. That
 * has a fixed size, so it has every field, and the window masks off any bytes beyond its own.
 */
static __always_inline enum lttng_direct_step lttng_direct_test(const struct lttng_direct *direct,
								struct lttng_frame *frame)
{
	const struct filter_window *window = READ_ONCE(direct->event->precondition);

	if (filter_window_holds(window, frame->payload))
		return LTTNG_DIRECT_OFFER;
	return lttng_direct_pass(direct, frame) ? LTTNG_DIRECT_DONE : LTTNG_DIRECT_NEXT;
}

#endif

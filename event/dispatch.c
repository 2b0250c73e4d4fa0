// SPDX-License-Identifier: GPL-2.0-only
/* The parts of event/dispatch.h that are not in line: testing scopes, and counting losses. */
#include <linux/export.h>

#include "base/part.h"
#include "event/dispatch.h"

static __always_inline bool in_scope(struct lttng_scope *scope, unsigned int flags,
				     const struct lttng_frame *frame)
{
	if (flags & LTTNG_EVENT_TARGETED && scope != frame->target)
		return false;
	if (flags & LTTNG_EVENT_FOLLOWS && !lttng_follows_current(scope->followed))
		return false;
	return !(flags & LTTNG_EVENT_TRACKED) || lttng_trackers_pass(&scope->trackers);
}

bool lttng_event_wants_payload(const struct lttng_event *event, unsigned int flags,
			       struct lttng_frame *frame)
{
	if (!in_scope(event->sink->scope, flags, frame))
		return false;
	if (!(flags & LTTNG_EVENT_NO_PAYLOAD))
		return true;
	event->ops->deliver(event, frame, 0);
	return false;
}
EXPORT_SYMBOL_GPL(lttng_event_wants_payload);

void lttng_emit(struct lttng_frame *frame, size_t size)
{
	const struct lttng_event *event = frame->event;
	unsigned int flags = frame->event_flags;

	do {
		if (!(flags & LTTNG_EVENT_FILTERED) || lttng_event_accepts(event, frame, size))
			event->ops->deliver(event, frame, size);
		event = lttng_next_event(&event->source_node.next, frame, &flags);
	} while (event);
	lttng_leave(frame);
}
EXPORT_SYMBOL_GPL(lttng_emit);

/*
 * A lost occurrence has no payload to filter, so it counts for every live event. The count can
 * therefore be too high, but never too low. Events with one of the flags @served are left out.
 */
static void count_lost(const struct lttng_source *source, long count, bool here,
		       unsigned int served)
{
	const struct lttng_event *event;

	hlist_for_each_entry_rcu_notrace(event, &source->events, source_node) {
		unsigned int flags = lttng_event_flags(event);

		if (flags && !(flags & served))
			event->ops->count_lost(event, count, here);
	}
}

static void count_lost_here(const struct lttng_source *source, long count)
{
	count_lost(source, count, true, 0);
}

void lttng_count_lost_somewhere(const struct lttng_source *source, long count)
{
	count_lost(source, count, false, 0);
}

void lttng_lose(const struct lttng_source *source, struct lttng_frame *frame)
{
	const struct lttng_event *event = frame->event;
	unsigned int flags;

	/* Sinks that take no payload lose nothing. Those before @event have had the occurrence. */
	while (event)
		event = lttng_next_event(&event->source_node.next, frame, &flags);
	count_lost(source, 1, true, LTTNG_EVENT_NO_PAYLOAD);
	lttng_leave(frame);
}
EXPORT_SYMBOL_GPL(lttng_lose);

static int __init dispatch_init(void)
{
	return lttng_frames_init(count_lost_here);
}

LTTNG_PART(dispatch, dispatch_init, lttng_frames_exit);

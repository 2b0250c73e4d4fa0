/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How a probe hands an occurrence to the sinks:
 *
 *	frame = lttng_enter(source);
 *	if (frame)
 *		lttng_emit(frame, put_payload(frame->payload));
 *
 * The first call tests scopes, so that a payload is built only if some sink wants it.
 */
/* checkpatch: ignore COMPLEX_MACRO: a list cannot be put in parentheses */
#ifndef TALLYTRACE_EVENT_DISPATCH_H
#define TALLYTRACE_EVENT_DISPATCH_H

#include <linux/rculist.h>

#include "event/match.h"

#define LTTNG_EVENT_UNUSUAL (LTTNG_EVENT_TRACKED | LTTNG_EVENT_TARGETED | LTTNG_EVENT_NO_PAYLOAD)

bool lttng_event_wants_payload(const struct lttng_event *event, unsigned int flags,
			       struct lttng_frame *frame);

static __always_inline unsigned int lttng_event_flags(const struct lttng_event *event)
{
	/* Partner: set_flags(). The event and its sink are set up. */
	return smp_load_acquire(&event->flags);
}

/*
 * Finds the next event after @link that wants this occurrence's payload, and its @flags. Those on
 * the way that need no payload get the occurrence at once.
 */
static __always_inline const struct lttng_event *lttng_next_event(struct hlist_node *const *link,
								  struct lttng_frame *frame,
								  unsigned int *flags)
{
	/* The list is read without rcu_dereference(), whose lockdep check could be traced. */
	const struct hlist_node *node = READ_ONCE(*link);

	while (node) {
		const struct lttng_event *event = hlist_entry(node, struct lttng_event,
							      source_node);

		*flags = lttng_event_flags(event);
		/* The usual event is live, needs the payload, and has no scope but to follow. */
		if (likely(!(*flags & LTTNG_EVENT_UNUSUAL)) ?
			    *flags && (!(*flags & LTTNG_EVENT_FOLLOWS) ||
				       lttng_follows_current(event->followed)) :
			    lttng_event_wants_payload(event, *flags, frame))
			return event;
		node = READ_ONCE(node->next);
	}
	return NULL;
}

/* Offers an occurrence to the events after @link. If none wants the payload, it ends the frame. */
static __always_inline bool lttng_offer_from(struct hlist_node *const *link,
					     struct lttng_frame *frame)
{
	unsigned int flags;
	const struct lttng_event *event = lttng_next_event(link, frame, &flags);

	if (!event) {
		lttng_leave(frame);
		return false;
	}
	frame->event = event;
	frame->event_flags = flags;
	return true;
}

static __always_inline bool lttng_offer(const struct lttng_source *source,
					struct lttng_frame *frame)
{
	return lttng_offer_from(&source->events.first, frame);
}

/**
 * lttng_enter() - begin one occurrence of an event, in any context
 * @source: where it comes from
 *
 * Return: a frame, whose payload the caller fills before it calls lttng_emit() or
 * lttng_lose(); or NULL if there is nothing more to do.
 */
static __always_inline struct lttng_frame *lttng_enter(const struct lttng_source *source)
{
	struct lttng_frame *frame = lttng_take_frame(source);

	return frame && lttng_offer(source, frame) ? frame : NULL;
}

/* The same for a source with LTTNG_SOURCE_REGS. A sink that takes no payload needs @regs too. */
static __always_inline struct lttng_frame *lttng_enter_regs(const struct lttng_source *source,
							    struct pt_regs *regs)
{
	struct lttng_frame *frame = lttng_take_frame(source);

	if (!frame)
		return NULL;
	frame->regs = regs;
	return lttng_offer(source, frame) ? frame : NULL;
}

/* Whether one of the filters of an event with LTTNG_EVENT_FILTERED accepts the payload. */
static __always_inline bool lttng_event_accepts(const struct lttng_event *event,
						struct lttng_frame *frame, size_t size)
{
	const struct lttng_match *match;

	hlist_for_each_entry_rcu_notrace(match, &event->filters, filter_node)
		if (filter_accepts(match->program, frame->payload, size, frame))
			return true;
	return false;
}

/*
 * Hands @size bytes of payload to all who want them, and ends the frame. It starts from the event
 * that lttng_offer() found, so a frame from lttng_take_frame() must go through that first.
 */
void lttng_emit(struct lttng_frame *frame, size_t size);
/* Counts the occurrence as lost, and ends the frame. */
void lttng_lose(const struct lttng_source *source, struct lttng_frame *frame);

/*
 * lttng_enter() and lttng_emit() in one, with the payload laid out by the source's
 * description. There is a value for each field: an integer, or LTTNG_POINTER() to
 * a string or to the elements of an array or a sequence.
 */
#define LTTNG_POINTER(pointer) ((unsigned long)(pointer))
#define LTTNG_VALUES(...) \
	(const u64[]){ __VA_ARGS__ }, sizeof((const u64[]){ __VA_ARGS__ }) / sizeof(u64)
#define lttng_trace(source, ...) lttng_trace_to(NULL, source, LTTNG_VALUES(__VA_ARGS__))
void lttng_trace_to(const struct lttng_scope *target, const struct lttng_source *source,
		    const u64 *values, size_t count);

/* Counts occurrences as lost on CPUs that are not known. Preemption must be off. */
void lttng_count_lost_somewhere(const struct lttng_source *source, long count);

#endif

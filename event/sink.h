/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A sink is where occurrences go: a channel records them, and a notifier reports them. Its
 * enablers name sources, and each source that one of them matches has one event in that sink,
 * however many match it. lttng_lock guards all of this, and probes see the events under RCU.
 */
#ifndef TALLYTRACE_EVENT_SINK_H
#define TALLYTRACE_EVENT_SINK_H

#include "base/frame.h"
#include "base/source.h"
#include "event/scope.h"

struct filter_window;
struct lttng_contexts;
struct lttng_enabler;
struct lttng_sink;

struct lttng_sink_ops {
	/*
	 * In a probe, in any context. @deliver gets each occurrence that is in the sink's scope and
	 * passes a filter, with @size bytes of payload in the frame. @count_lost gets those that
	 * could not be delivered; @here is false if it is not known on which CPU they were.
	 */
	void (*deliver)(const struct lttng_event *event, struct lttng_frame *frame, size_t size);
	void (*count_lost)(const struct lttng_event *event, long count, bool here);
	/* If set, @deliver is called before the payload is built, unless a filter needs that. */
	bool ignores_payload;

	/* The rest is optional, and is called under lttng_lock. */
	size_t event_size; /* of a larger structure that starts with struct lttng_event */
	/* It may fail only for lack of memory, and @free_event is then called too. */
	int (*init_event)(struct lttng_event *event, struct lttng_enabler *enabler);
	void (*free_event)(struct lttng_event *event);
	/*
	 * For a sink that may need several events of one source: false if @enabler must not use
	 * @event. Such a sink's events are not known by their names, so those may repeat.
	 */
	bool (*may_share)(const struct lttng_event *event, const struct lttng_enabler *enabler);
	/* Before an event goes live. */
	int (*prepare_event)(struct lttng_event *event);
	/*
	 * False while the sink wants no occurrences at all. A change takes effect with the next
	 * batch: see event/batch.h.
	 */
	bool (*is_active)(const struct lttng_sink *sink);
	/*
	 * True if probes may skip @deliver and record in line, as sink/direct.h does. That code
	 * assumes a channel, so no other kind of sink may set this.
	 */
	bool (*may_be_direct)(const struct lttng_sink *sink);
};

struct lttng_sink {
	const struct lttng_sink_ops *ops;
	struct lttng_scope *scope; /* NULL for the whole machine */
	const struct lttng_contexts *contexts; /* its counter fields, for filters; may be NULL */
	struct list_head events;
	struct list_head enablers;
	unsigned int nr_enablers;
};

static inline void lttng_sink_init(struct lttng_sink *sink, const struct lttng_sink_ops *ops,
				   struct lttng_scope *scope)
{
	*sink = (struct lttng_sink){ .ops = ops, .scope = scope };
	INIT_LIST_HEAD(&sink->events);
	INIT_LIST_HEAD(&sink->enablers);
}

/* An event that is not live has none of these. */
enum lttng_event_flags {
	LTTNG_EVENT_LIVE = BIT(0),
	LTTNG_EVENT_FILTERED = BIT(1), /* one of @filters must accept an occurrence */
	LTTNG_EVENT_DIRECT = BIT(2), /* see @may_be_direct; of the others it has FOLLOWS at most */
	LTTNG_EVENT_TRACKED = BIT(3), /* the scope's trackers must pass the current task */
	LTTNG_EVENT_FOLLOWS = BIT(4), /* the scope must follow the current process */
	LTTNG_EVENT_TARGETED = BIT(5), /* the scope must be frame->target */
	LTTNG_EVENT_NO_PAYLOAD = BIT(6),
};

/* An event is one source in one sink. */
struct lttng_event {
	struct hlist_node source_node;
	unsigned int flags;
	bool holds_source;
	const struct lttng_sink_ops *ops; /* the sink's, to save probes a load */
	struct lttng_sink *sink;
	const unsigned long *followed; /* its scope's, with LTTNG_EVENT_FOLLOWS */
	struct hlist_head filters; /* of struct lttng_match, under RCU */
	const struct filter_window *precondition; /* of its filter, if it has just one */

	struct lttng_source *source;
	struct list_head sink_node;
	struct list_head batch_node;
	struct list_head matches;
	unsigned int nr_enabled; /* matches whose enabler is enabled */
	unsigned int nr_unfiltered; /* those of them whose enabler has no filter */
};

#endif

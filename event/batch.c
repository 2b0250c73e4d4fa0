// SPDX-License-Identifier: GPL-2.0-only
/* Works out which events are wanted, and publishes that to probes as their flags. */
#include <linux/sched.h>

#include "event/batch.h"
#include "event/match.h"

static bool is_wanted(const struct lttng_event *event)
{
	lockdep_assert_held(&lttng_lock);
	if (!event->nr_enabled)
		return false;
	/* A targeted occurrence is for one scope, so a sink that has none would never get it. */
	if (event->source->flags & LTTNG_SOURCE_TARGETED && !event->sink->scope)
		return false;
	return !event->ops->is_active || event->ops->is_active(event->sink);
}

void lttng_batch_add(struct list_head *batch, struct lttng_event *event)
{
	lockdep_assert_held(&lttng_lock);
	list_add_tail(&event->batch_node, batch);
}

void lttng_batch_add_sink(struct list_head *batch, const struct lttng_sink *sink)
{
	struct lttng_event *event;

	list_for_each_entry(event, &sink->events, sink_node)
		lttng_batch_add(batch, event);
}

int lttng_batch_prepare(struct list_head *batch)
{
	struct lttng_event *event;
	int ret;

	list_for_each_entry(event, batch, batch_node) {
		if (event->holds_source || !is_wanted(event))
			continue;
		ret = event->ops->prepare_event ? event->ops->prepare_event(event) : 0;
		ret = ret ?: lttng_source_hold(event->source);
		if (ret)
			return ret;
		event->holds_source = true;
		cond_resched();
	}
	return 0;
}

static unsigned int scope_flags(const struct lttng_event *event)
{
	const struct lttng_scope *scope = event->sink->scope;
	unsigned int flags = 0;

	if (!scope)
		return 0;
	if (scope->trackers.active)
		flags |= LTTNG_EVENT_TRACKED;
	if (scope->followed && !(event->source->flags & LTTNG_SOURCE_SYSTEM_WIDE))
		flags |= LTTNG_EVENT_FOLLOWS;
	if (event->source->flags & LTTNG_SOURCE_TARGETED)
		flags |= LTTNG_EVENT_TARGETED;
	return flags;
}

static const struct filter_window *precondition_of(const struct lttng_event *event)
{
	const struct lttng_match *match = hlist_entry_safe(event->filters.first, struct lttng_match,
							   filter_node);

	return match && !match->filter_node.next ? filter_precondition(match->program) :
						   &filter_no_precondition;
}

static void set_flags(struct lttng_event *event)
{
	const struct lttng_sink_ops *ops = event->ops;
	unsigned int flags = 0;

	if (event->holds_source && is_wanted(event)) {
		flags = LTTNG_EVENT_LIVE | scope_flags(event);
		if (!event->nr_unfiltered)
			flags |= LTTNG_EVENT_FILTERED;
		else if (ops->ignores_payload)
			flags |= LTTNG_EVENT_NO_PAYLOAD;
	}
	if ((flags & ~LTTNG_EVENT_FOLLOWS) == LTTNG_EVENT_LIVE && ops->may_be_direct &&
	    ops->may_be_direct(event->sink))
		flags |= LTTNG_EVENT_DIRECT;
	if (flags & LTTNG_EVENT_FOLLOWS)
		WRITE_ONCE(event->followed, event->sink->scope->followed);
	/* Partner: lttng_direct_test(), whose loads depend on this pointer. */
	smp_store_release(&event->precondition, precondition_of(event));
	/* Partner: lttng_event_flags(). A probe that sees the flags sees all that we set up. */
	smp_store_release(&event->flags, flags);
}

static bool is_for_followed_only(const struct lttng_source *source)
{
	const struct lttng_event *event;

	hlist_for_each_entry(event, &source->events, source_node)
		if (event->flags && !(event->flags & LTTNG_EVENT_FOLLOWS))
			return false;
	return true;
}

void lttng_batch_commit(struct list_head *batch)
{
	struct lttng_event *event;

	/* Detaching is slow, so it waits for a second pass, and the events stop close together. */
	list_for_each_entry(event, batch, batch_node) {
		const struct lttng_source_ops *ops = event->source->ops;

		if (ops && ops->count_misses)
			ops->count_misses(event->source);
		set_flags(event);
		if (ops && ops->narrow && event->source->users)
			ops->narrow(event->source, is_for_followed_only(event->source));
	}
	list_for_each_entry(event, batch, batch_node) {
		if (event->holds_source && !event->flags) {
			event->holds_source = false;
			lttng_source_release(event->source);
		}
		cond_resched();
	}
	INIT_LIST_HEAD(batch);
}

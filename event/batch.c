// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched.h>

#include "ctf/tsdl.h"
#include "event/batch.h"
#include "sink/metadata.h"

bool lttng_event_wanted(const struct lttng_event *event)
{
	const struct lttng_channel *channel = event->channel;

	lockdep_assert_held(&lttng_lock);
	if (!event->nr_enabled)
		return false;
	if (channel)
		return channel->enabled && channel->session->active;
	return !(event->source->flags & LTTNG_SOURCE_TARGETED);
}

void lttng_event_declare(struct lttng_event *event, const struct lttng_event_desc *desc, u32 id)
{
	const struct lttng_channel *channel = event->channel;
	struct lttng_metadata *metadata = channel->session->metadata;

	lockdep_assert_held(&metadata->lock);
	event->id = id;
	event->header_span = ctf_header_span(channel->header, id);
	event->overhead = channel->header + channel->contexts.fixed_size;
	ctf_declare_event(&metadata->body, desc->name, id, channel->id, desc->fields,
			  desc->nr_fields);
}

static int declare_late(struct lttng_event *event)
{
	struct lttng_channel *channel = event->channel;
	int ret;

	lttng_metadata_begin(channel->session->metadata);
	lttng_event_declare(event, event->source->desc, channel->next_event_id);
	ret = lttng_metadata_end(channel->session->metadata);
	if (ret)
		return ret;
	channel->next_event_id++;
	event->declared = true;
	return 0;
}

int lttng_source_hold(struct lttng_source *source)
{
	int ret = source->users || !source->ops ? 0 : source->ops->attach(source);

	lockdep_assert_held(&lttng_lock);
	if (!ret)
		WRITE_ONCE(source->users, source->users + 1);
	return ret;
}

void lttng_source_release(struct lttng_source *source)
{
	lockdep_assert_held(&lttng_lock);
	WRITE_ONCE(source->users, source->users - 1);
	if (!source->users && source->ops)
		source->ops->detach(source);
}

void lttng_batch_add(struct list_head *batch, struct lttng_event *event)
{
	lockdep_assert_held(&lttng_lock);
	list_add_tail(&event->batch_node, batch);
}

int lttng_batch_prepare(struct list_head *batch)
{
	struct lttng_event *event;
	int ret;

	list_for_each_entry(event, batch, batch_node) {
		if (event->holds_source || !lttng_event_wanted(event))
			continue;
		/* A session's first start declares all its events at once. */
		if (event->channel && event->channel->session->frozen && !event->declared) {
			ret = declare_late(event);
			if (ret)
				return ret;
		}
		ret = lttng_source_hold(event->source);
		if (ret)
			return ret;
		event->holds_source = true;
		cond_resched();
	}
	return 0;
}

static unsigned int scope_flags(const struct lttng_event *event)
{
	const struct lttng_session *session = event->channel->session;
	unsigned int flags = session->trackers.active ? LTTNG_EVENT_TRACKED : 0;

	if (session->followed && !(event->source->flags & LTTNG_SOURCE_SYSTEM_WIDE))
		flags |= LTTNG_EVENT_FOLLOWS;
	return flags;
}

static void set_flags(struct lttng_event *event)
{
	unsigned int flags = 0;

	if (event->holds_source && lttng_event_wanted(event)) {
		flags = LTTNG_EVENT_LIVE;
		if (!event->nr_unfiltered)
			flags |= LTTNG_EVENT_FILTERED;
		if (event->source->flags & LTTNG_SOURCE_TARGETED)
			flags |= LTTNG_EVENT_TARGETED;
		flags |= event->channel ? scope_flags(event) : LTTNG_EVENT_NOTIFIES;
	}
	/* Partner: lttng_emit(). A probe that sees the flags sees all that we set up. */
	smp_store_release(&event->flags, flags);
}

static void set_sole(struct lttng_source *source)
{
	const struct lttng_event *event, *sole = NULL;
	unsigned int count = 0;

	hlist_for_each_entry(event, &source->events, source_node) {
		if (event->flags)
			sole = event;
		if (event->flags && ++count > 1)
			break;
	}
	if (count != 1 || sole->flags != LTTNG_EVENT_LIVE || sole->channel->contexts.stacks)
		sole = NULL;
	/* Partner: lttng_emit_inline(). As for the flags. */
	smp_store_release(&source->sole, sole);
}

void lttng_batch_commit(struct list_head *batch)
{
	struct lttng_event *event;

	/* Detaching is slow, so it gets a pass of its own: the events stop close together. */
	list_for_each_entry(event, batch, batch_node) {
		const struct lttng_source_ops *ops = event->source->ops;

		if (ops && ops->count_misses)
			ops->count_misses(event->source);
		set_flags(event);
		set_sole(event->source);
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

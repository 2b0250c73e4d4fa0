// SPDX-License-Identifier: GPL-2.0-only
/* Makes and removes matches, and with them the events of a sink. */
#include <linux/rculist.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "base/pattern.h"
#include "base/refusal.h"
#include "event/batch.h"
#include "event/bind.h"
#include "event/match.h"

static unsigned int nr_matches;
/* New probes cannot see these, but running ones may. */
static LIST_HEAD(dead_matches);
static LIST_HEAD(dead_events);

static bool name_matches(const char *pattern, const char *name)
{
	return name && lttng_pattern_matches(pattern, LTTNG_NAME_LEN, name, strlen(name));
}

bool lttng_name_matches(const struct lttng_selector *selector, const struct lttng_source *source)
{
	const struct lttng_event_desc *desc = source->desc;

	/* A system call goes by its bare name alone: "*exit*" must not take every exit. */
	return name_matches(selector->name, desc->alias) ||
	       (source->flags & LTTNG_SOURCE_TRACEPOINT &&
		name_matches(selector->name, desc->name));
}

void lttng_match_count(struct lttng_match *match, bool enabled)
{
	struct lttng_event *event = match->event;
	int step = enabled ? 1 : -1;

	event->nr_enabled += step;
	if (!match->enabler->filter)
		event->nr_unfiltered += step;
	if (!match->program)
		return;
	/*
	 * A node may be added again with no grace period since its removal. A probe that is still
	 * on it then goes on from the head, so it may run a filter twice but misses none.
	 */
	if (enabled)
		hlist_add_head_rcu(&match->filter_node, &event->filters);
	else
		hlist_del_rcu(&match->filter_node);
}

static void free_event(struct lttng_event *event)
{
	if (event->ops->free_event)
		event->ops->free_event(event);
	kfree(event);
}

static struct lttng_event *find_event(const struct lttng_enabler *enabler,
				      const struct lttng_source *source)
{
	const struct lttng_sink *sink = enabler->sink;
	struct lttng_event *event;

	/*
	 * A sink's only enabler meets each source once, so there is nothing to find. That spares
	 * each notifier a search through the events of thousands of others.
	 */
	if (sink->nr_enablers == 1)
		return NULL;
	hlist_for_each_entry(event, &source->events, source_node)
		if (event->sink == sink &&
		    (!sink->ops->may_share || sink->ops->may_share(event, enabler)))
			return event;
	return NULL;
}

static struct lttng_event *make_event(struct lttng_enabler *enabler, struct lttng_source *source)
{
	const struct lttng_sink_ops *ops = enabler->sink->ops;
	struct lttng_event *event = kzalloc(ops->event_size ?: sizeof(*event), GFP_KERNEL);

	if (!event)
		return NULL;
	event->source = source;
	event->sink = enabler->sink;
	event->ops = ops;
	INIT_LIST_HEAD(&event->matches);
	if (ops->init_event && ops->init_event(event, enabler)) {
		free_event(event);
		return NULL;
	}
	list_add_tail(&event->sink_node, &event->sink->events);
	hlist_add_head_rcu(&event->source_node, &source->events);
	return event;
}

void lttng_match_remove(struct lttng_match *match)
{
	struct lttng_event *event = match->event;
	LIST_HEAD(batch);

	if (match->enabler->enabled)
		lttng_match_count(match, false);
	lttng_batch_add(&batch, event);
	lttng_batch_commit(&batch);
	list_del(&match->event_node);
	list_move(&match->enabler_node, &dead_matches);
	nr_matches--;
	if (list_empty(&event->matches)) {
		hlist_del_rcu(&event->source_node);
		list_move(&event->sink_node, &dead_events);
	}
}

int lttng_match_add(struct lttng_enabler *enabler, struct lttng_source *source)
{
	struct lttng_match *match;
	LIST_HEAD(batch);
	int ret = 0;

	if (nr_matches == LTTNG_MAX_MATCHES)
		return lttng_refuse(-ENOSPC, "enablers already name events %d times, the limit",
				    LTTNG_MAX_MATCHES);
	match = kzalloc(sizeof(*match), GFP_KERNEL);
	if (!match)
		return -ENOMEM;
	match->enabler = enabler;
	match->event = find_event(enabler, source) ?: make_event(enabler, source);
	if (!match->event) {
		kfree(match);
		return -ENOMEM;
	}
	list_add_tail(&match->enabler_node, &enabler->matches);
	list_add_tail(&match->event_node, &match->event->matches);
	nr_matches++;

	if (enabler->filter)
		ret = lttng_try_bind(enabler->filter, enabler, match->event, &match->program);
	if (enabler->enabled) {
		lttng_match_count(match, true);
		lttng_batch_add(&batch, match->event);
		ret = ret ?: lttng_batch_prepare(&batch);
	}
	if (ret)
		lttng_match_remove(match);
	else
		lttng_batch_commit(&batch);
	return ret;
}

void lttng_matches_free_removed(void)
{
	struct lttng_event *event, *next_event;
	struct lttng_match *match, *next_match;

	lockdep_assert_held(&lttng_lock);
	list_for_each_entry_safe(match, next_match, &dead_matches, enabler_node) {
		filter_program_destroy(match->program);
		kfree(match);
		cond_resched();
	}
	list_for_each_entry_safe(event, next_event, &dead_events, sink_node)
		free_event(event);
	INIT_LIST_HEAD(&dead_matches);
	INIT_LIST_HEAD(&dead_events);
}

// SPDX-License-Identifier: GPL-2.0-only
/* The life of an enabler: creating it, turning it on and off, and freeing it safely. */
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "base/refusal.h"
#include "event/batch.h"
#include "event/match.h"
#include "event/sources.h"
#include "event/variable.h"

LIST_HEAD(lttng_enablers);
static LIST_HEAD(dead_enablers);

void lttng_enabler_remove(struct lttng_enabler *enabler)
{
	struct lttng_match *match, *next;

	lockdep_assert_held(&lttng_lock);
	list_for_each_entry_safe(match, next, &enabler->matches, enabler_node)
		lttng_match_remove(match);
	list_del(&enabler->sink_node);
	enabler->sink->nr_enablers--;
	list_move(&enabler->node, &dead_enablers);
}

void lttng_enablers_reap(void)
{
	struct lttng_enabler *enabler, *next;

	lockdep_assert_held(&lttng_lock);
	tracepoint_synchronize_unregister();
	/*
	 * On newer kernels that is not an RCU grace period, which the frames of other probes need.
	 */
	synchronize_rcu();
	lttng_matches_free_removed();
	list_for_each_entry_safe(enabler, next, &dead_enablers, node) {
		if (enabler->selector.probe)
			enabler->selector.probe->destroy(enabler->selector.probe);
		filter_code_destroy(enabler->filter);
		lttng_variables_close(&enabler->variables, &enabler->variables);
		kfree(enabler);
	}
	INIT_LIST_HEAD(&dead_enablers);
}

static int add_matches(struct lttng_enabler *enabler)
{
	struct lttng_probe *probe = enabler->selector.probe;
	struct lttng_source *source;
	int ret = 0;

	if (probe) {
		for (unsigned int i = 0; i < probe->nr_sources && !ret; i++)
			ret = lttng_match_add(enabler, &probe->sources[i]);
		return ret;
	}
	list_for_each_entry(source, &lttng_sources, node) {
		if (!lttng_selects(&enabler->selector, source))
			continue;
		ret = lttng_match_add(enabler, source);
		if (ret)
			break;
		cond_resched();
	}
	return ret;
}

static int check_room(const struct lttng_sink *sink, const struct lttng_selector *selector)
{
	const struct lttng_enabler *other;

	if (sink->nr_enablers == LTTNG_MAX_ENABLERS)
		return lttng_refuse(-ENOSPC, "a channel can have %d enablers at most",
				    LTTNG_MAX_ENABLERS);
	if (selector->probe && !sink->ops->may_share)
		list_for_each_entry(other, &sink->enablers, sink_node)
			if (other->selector.probe && !strcmp(other->selector.name, selector->name))
				return -EEXIST;
	return 0;
}

struct lttng_enabler *lttng_enabler_create(const struct lttng_selector *selector,
					   struct lttng_sink *sink)
{
	struct lttng_enabler *enabler = kzalloc(sizeof(*enabler), GFP_KERNEL);
	int ret = enabler ? 0 : -ENOMEM;

	mutex_lock(&lttng_lock);
	if (!ret)
		ret = check_room(sink, selector);
	if (ret) {
		if (selector->probe)
			selector->probe->destroy(selector->probe);
		kfree(enabler);
		goto unlock;
	}
	enabler->selector = *selector;
	enabler->sink = sink;
	INIT_LIST_HEAD(&enabler->matches);
	INIT_LIST_HEAD(&enabler->variables);
	list_add_tail(&enabler->node, &lttng_enablers);
	list_add_tail(&enabler->sink_node, &sink->enablers);
	sink->nr_enablers++;
	ret = add_matches(enabler);
	if (ret) {
		lttng_enabler_remove(enabler);
		lttng_enablers_reap();
	}
unlock:
	mutex_unlock(&lttng_lock);
	return ret ? ERR_PTR(ret) : enabler;
}

void lttng_enabler_set_enabled(struct lttng_enabler *enabler, bool enabled)
{
	struct lttng_match *match;

	enabler->enabled = enabled;
	enabler->was_enabled |= enabled;
	list_for_each_entry(match, &enabler->matches, enabler_node)
		lttng_match_count(match, enabled);
}

void lttng_enabler_add_to_batch(struct list_head *batch, const struct lttng_enabler *enabler)
{
	struct lttng_match *match;

	list_for_each_entry(match, &enabler->matches, enabler_node)
		lttng_batch_add(batch, match->event);
}

int lttng_enabler_enable(struct lttng_enabler *enabler, bool enable)
{
	LIST_HEAD(batch);
	int ret;

	mutex_lock(&lttng_lock);
	if (enabler->enabled == enable) {
		ret = enabler->selector.probe ? -EEXIST : 0;
	} else {
		lttng_enabler_add_to_batch(&batch, enabler);
		lttng_enabler_set_enabled(enabler, enable);
		ret = lttng_batch_prepare(&batch);
		if (ret)
			lttng_enabler_set_enabled(enabler, !enable);
		lttng_batch_commit(&batch);
	}
	mutex_unlock(&lttng_lock);
	return ret;
}

int lttng_enabler_add_site(struct lttng_enabler *enabler, u64 offset)
{
	struct lttng_probe *probe = enabler->selector.probe;
	int ret;

	if (!probe || !probe->add_site)
		return -EINVAL;
	mutex_lock(&lttng_lock);
	ret = probe->add_site(probe, offset);
	mutex_unlock(&lttng_lock);
	return ret;
}

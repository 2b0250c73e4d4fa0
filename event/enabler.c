// SPDX-License-Identifier: GPL-2.0-only
/* Matching enablers with sources, as either comes and goes. */
#include <linux/export.h>
#include <linux/rculist.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "base/pattern.h"
#include "base/refusal.h"
#include "event/batch.h"
#include "event/enabler.h"
#include "sink/notifier.h"

LIST_HEAD(lttng_sources);
LIST_HEAD(lttng_enablers);
static unsigned int nr_matches;

/* Out of new probes' sight, and waiting for lttng_sources_sync(). */
static LIST_HEAD(dead_matches);
static LIST_HEAD(dead_events);
static LIST_HEAD(dead_enablers);

static bool name_matches(const char *pattern, const char *name)
{
	return name && lttng_pattern_matches(pattern, LTTNG_NAME_LEN, name, strlen(name));
}

static bool selects(const struct lttng_selector *selector, const struct lttng_source *source)
{
	const struct lttng_event_desc *desc = source->desc;

	if (!(selector->kinds & source->flags))
		return false;
	/* A system call goes by its bare name alone: "*exit*" must not take every exit. */
	return name_matches(selector->name, desc->alias) ||
	       (source->flags & LTTNG_SOURCE_TRACEPOINT &&
		name_matches(selector->name, desc->name));
}

static struct filter_program *bind(const struct filter_code *code, struct lttng_enabler *enabler,
				   const struct lttng_event *event, struct filter_reason *why)
{
	const struct lttng_source_ops *ops = event->source->ops;
	const struct filter_scope scope = {
		.fields = event->source->desc->fields,
		.nr_fields = event->source->desc->nr_fields,
		.find_variable = lttng_find_variable,
		.data = &enabler->variables,
		.find_argument = ops && enabler->sees_arguments ? ops->find_argument : NULL,
		.source = event->source,
	};

	return filter_bind(code, &scope, why);
}

/* Code that does not fit the event is no error: it leaves *@program NULL. */
static int try_bind(const struct filter_code *code, struct lttng_enabler *enabler,
		    const struct lttng_event *event, struct filter_program **program)
{
	struct filter_reason why;
	struct filter_program *bound = bind(code, enabler, event, &why);

	*program = IS_ERR(bound) ? NULL : bound;
	return bound == ERR_PTR(-ENOMEM) ? -ENOMEM : 0;
}

void lttng_match_explain(const struct lttng_match *match, struct filter_reason *why)
{
	struct filter_program *program;

	lockdep_assert_held(&lttng_lock);
	strscpy(why->text, "no memory to say why", sizeof(why->text));
	program = bind(match->enabler->filter, match->enabler, match->event, why);
	if (!IS_ERR(program))
		filter_program_destroy(program);
}

/* One line however many events there are; debugfs lists them all. */
static void warn_of_unbound(const struct lttng_enabler *enabler)
{
	const struct lttng_match *match, *first = NULL;
	struct filter_reason why;
	unsigned int count = 0;

	list_for_each_entry(match, &enabler->matches, enabler_node)
		if (!match->program && !count++)
			first = match;
	if (!first)
		return;
	lttng_match_explain(first, &why);
	pr_warn("a filter will never match %s (and %u more events): %s\n",
		first->event->source->desc->name, count - 1, why.text);
}

/* Counts @match for or against its event. Takes effect when the event's batch is committed. */
static void count_match(struct lttng_match *match, bool enabled)
{
	struct lttng_event *event = match->event;
	int step = enabled ? 1 : -1;

	event->nr_enabled += step;
	if (!match->enabler->filter)
		event->nr_unfiltered += step;
	if (!match->program)
		return;
	/*
	 * A node may come back with no grace period. A probe that is still on it
	 * goes on from the head, so it may ask a filter twice but misses none.
	 */
	if (enabled)
		hlist_add_head_rcu(&match->filter_node, &event->filters);
	else
		hlist_del_rcu(&match->filter_node);
}

static void free_event(struct lttng_event *event)
{
	if (event->captures)
		for (unsigned int i = 0; i < LTTNG_MAX_CAPTURES; i++)
			filter_program_destroy(event->captures[i]);
	kfree(event->captures);
	kfree(event);
}

static int bind_captures(struct lttng_enabler *enabler, struct lttng_event *event)
{
	const struct lttng_notifier *notifier = event->notifier;
	int ret = 0;

	if (notifier->nr_captures && !event->captures) {
		event->captures = kcalloc(LTTNG_MAX_CAPTURES, sizeof(*event->captures), GFP_KERNEL);
		if (!event->captures)
			return -ENOMEM;
	}
	for (unsigned int i = 0; i < notifier->nr_captures && !ret; i++)
		if (!event->captures[i])
			ret = try_bind(notifier->captures[i], enabler, event, &event->captures[i]);
	return ret;
}

static struct lttng_event *find_or_make_event(struct lttng_enabler *enabler,
					      struct lttng_source *source)
{
	struct lttng_event *event;

	if (enabler->channel)
		hlist_for_each_entry(event, &source->events, source_node)
			if (event->channel == enabler->channel)
				return event;
	event = kzalloc(sizeof(*event), GFP_KERNEL);
	if (!event)
		return NULL;
	event->source = source;
	event->channel = enabler->channel;
	event->notifier = enabler->notifier;
	INIT_LIST_HEAD(&event->matches);
	INIT_LIST_HEAD(&event->channel_node);
	if (event->notifier && bind_captures(enabler, event)) {
		free_event(event);
		return NULL;
	}
	if (event->channel)
		list_add_tail(&event->channel_node, &event->channel->events);
	hlist_add_head_rcu(&event->source_node, &source->events);
	return event;
}

static void remove_match(struct lttng_match *match)
{
	struct lttng_event *event = match->event;
	LIST_HEAD(batch);

	if (match->enabler->enabled)
		count_match(match, false);
	lttng_batch_add(&batch, event);
	lttng_batch_commit(&batch);
	list_del(&match->event_node);
	list_move(&match->enabler_node, &dead_matches);
	nr_matches--;
	if (list_empty(&event->matches)) {
		hlist_del_rcu(&event->source_node);
		list_move(&event->channel_node, &dead_events);
	}
}

static int add_match(struct lttng_enabler *enabler, struct lttng_source *source)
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
	match->event = find_or_make_event(enabler, source);
	if (!match->event) {
		kfree(match);
		return -ENOMEM;
	}
	list_add_tail(&match->enabler_node, &enabler->matches);
	list_add_tail(&match->event_node, &match->event->matches);
	nr_matches++;

	if (enabler->filter)
		ret = try_bind(enabler->filter, enabler, match->event, &match->program);
	if (enabler->enabled) {
		count_match(match, true);
		lttng_batch_add(&batch, match->event);
		ret = ret ?: lttng_batch_prepare(&batch);
	}
	if (ret)
		remove_match(match);
	else
		lttng_batch_commit(&batch);
	return ret;
}

void lttng_source_add(struct lttng_source *source)
{
	struct lttng_enabler *enabler;

	lockdep_assert_held(&lttng_lock);
	list_add_tail(&source->node, &lttng_sources);
	list_for_each_entry(enabler, &lttng_enablers, node) {
		int ret = selects(&enabler->selector, source) ? add_match(enabler, source) : 0;

		if (ret)
			pr_warn("%s will not be recorded: %pe\n", source->desc->name, ERR_PTR(ret));
	}
}

void lttng_source_remove(struct lttng_source *source)
{
	lockdep_assert_held(&lttng_lock);
	list_del(&source->node);
	while (!hlist_empty(&source->events)) {
		struct lttng_event *event = hlist_entry(source->events.first, struct lttng_event,
							source_node);

		remove_match(list_first_entry(&event->matches, struct lttng_match, event_node));
	}
}

/* Waits for the probes that are running, then frees what they may have seen. */
void lttng_sources_sync(void)
{
	struct lttng_enabler *enabler, *next_enabler;
	struct lttng_event *event, *next_event;
	struct lttng_match *match, *next_match;

	lockdep_assert_held(&lttng_lock);
	tracepoint_synchronize_unregister();
	/* Newer kernels' tracepoints do not rest on RCU, as the frames of other probes do. */
	synchronize_rcu();
	list_for_each_entry_safe(match, next_match, &dead_matches, enabler_node) {
		filter_program_destroy(match->program);
		kfree(match);
		cond_resched();
	}
	list_for_each_entry_safe(event, next_event, &dead_events, channel_node)
		free_event(event);
	list_for_each_entry_safe(enabler, next_enabler, &dead_enablers, node) {
		if (enabler->selector.probe)
			enabler->selector.probe->destroy(enabler->selector.probe);
		filter_code_destroy(enabler->filter);
		lttng_variables_close(&enabler->variables, &enabler->variables);
		kfree(enabler);
	}
	INIT_LIST_HEAD(&dead_matches);
	INIT_LIST_HEAD(&dead_events);
	INIT_LIST_HEAD(&dead_enablers);
}

void lttng_sources_register(struct lttng_source *sources, unsigned int count)
{
	mutex_lock(&lttng_lock);
	for (unsigned int i = 0; i < count; i++)
		lttng_source_add(&sources[i]);
	mutex_unlock(&lttng_lock);
}
EXPORT_SYMBOL_GPL(lttng_sources_register);

void lttng_sources_unregister(struct lttng_source *sources, unsigned int count)
{
	mutex_lock(&lttng_lock);
	for (unsigned int i = 0; i < count; i++)
		lttng_source_remove(&sources[i]);
	lttng_sources_sync();
	mutex_unlock(&lttng_lock);
}
EXPORT_SYMBOL_GPL(lttng_sources_unregister);

void lttng_enabler_remove(struct lttng_enabler *enabler)
{
	struct lttng_match *match, *next;

	lockdep_assert_held(&lttng_lock);
	list_for_each_entry_safe(match, next, &enabler->matches, enabler_node)
		remove_match(match);
	if (enabler->channel) {
		list_del(&enabler->channel_node);
		enabler->channel->nr_enablers--;
	}
	list_move(&enabler->node, &dead_enablers);
}

static int add_matches(struct lttng_enabler *enabler)
{
	struct lttng_probe *probe = enabler->selector.probe;
	struct lttng_source *source;
	int ret = 0;

	if (probe) {
		for (unsigned int i = 0; i < probe->nr_sources && !ret; i++)
			ret = add_match(enabler, &probe->sources[i]);
		return ret;
	}
	list_for_each_entry(source, &lttng_sources, node) {
		if (selects(&enabler->selector, source))
			ret = add_match(enabler, source);
		if (ret)
			break;
		cond_resched();
	}
	return ret;
}

static int check_room(const struct lttng_channel *channel, const struct lttng_selector *selector)
{
	const struct lttng_enabler *other;

	if (channel->nr_enablers == LTTNG_MAX_ENABLERS)
		return lttng_refuse(-ENOSPC, "a channel can have %d enablers at most",
				    LTTNG_MAX_ENABLERS);
	if (selector->probe)
		list_for_each_entry(other, &channel->enablers, channel_node)
			if (other->selector.probe && !strcmp(other->selector.name, selector->name))
				return -EEXIST;
	return 0;
}

struct lttng_enabler *lttng_enabler_create(const struct lttng_selector *selector,
					   struct lttng_channel *channel,
					   struct lttng_notifier *notifier)
{
	struct lttng_enabler *enabler = kzalloc(sizeof(*enabler), GFP_KERNEL);
	int ret = enabler ? 0 : -ENOMEM;

	mutex_lock(&lttng_lock);
	if (!ret && channel)
		ret = check_room(channel, selector);
	if (ret) {
		if (selector->probe)
			selector->probe->destroy(selector->probe);
		kfree(enabler);
		goto unlock;
	}
	enabler->selector = *selector;
	enabler->channel = channel;
	enabler->notifier = notifier;
	INIT_LIST_HEAD(&enabler->matches);
	INIT_LIST_HEAD(&enabler->variables);
	list_add_tail(&enabler->node, &lttng_enablers);
	if (channel) {
		list_add_tail(&enabler->channel_node, &channel->enablers);
		channel->nr_enablers++;
	}
	ret = add_matches(enabler);
	if (ret) {
		lttng_enabler_remove(enabler);
		lttng_sources_sync();
	}
unlock:
	mutex_unlock(&lttng_lock);
	return ret ? ERR_PTR(ret) : enabler;
}

static void set_enabled(struct lttng_enabler *enabler, bool enabled)
{
	struct lttng_match *match;

	enabler->enabled = enabled;
	enabler->was_enabled |= enabled;
	list_for_each_entry(match, &enabler->matches, enabler_node)
		count_match(match, enabled);
}

static void batch_matches(struct list_head *batch, const struct lttng_enabler *enabler)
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
		batch_matches(&batch, enabler);
		set_enabled(enabler, enable);
		ret = lttng_batch_prepare(&batch);
		if (ret)
			set_enabled(enabler, !enable);
		lttng_batch_commit(&batch);
	}
	mutex_unlock(&lttng_lock);
	return ret;
}

/* Probes do not see these programs until the matches are counted again. */
static int bind_filter(struct lttng_enabler *enabler, const struct filter_code *code)
{
	struct lttng_match *match;
	int ret = 0;

	list_for_each_entry(match, &enabler->matches, enabler_node) {
		ret = ret ?: try_bind(code, enabler, match->event, &match->program);
		cond_resched();
	}
	if (ret) {
		list_for_each_entry(match, &enabler->matches, enabler_node) {
			filter_program_destroy(match->program);
			match->program = NULL;
		}
	}
	return ret;
}

static int set_filter(struct lttng_enabler *enabler, struct filter_code *code)
{
	LIST_HEAD(batch);
	bool enabled;
	int ret;

	if (enabler->filter)
		return lttng_refuse(-EEXIST, "an enabler can have one filter");
	/* The events run on as they were until the batch is committed. */
	enabled = enabler->enabled;
	if (enabled)
		set_enabled(enabler, false);
	ret = bind_filter(enabler, code);
	if (!ret) {
		enabler->filter = code;
		warn_of_unbound(enabler);
	}
	if (enabled)
		set_enabled(enabler, true);
	batch_matches(&batch, enabler);
	lttng_batch_commit(&batch);
	return ret;
}

static int add_capture(struct lttng_enabler *enabler, struct filter_code *code)
{
	struct lttng_notifier *notifier = enabler->notifier;
	unsigned int index = notifier->nr_captures;
	struct lttng_match *match;
	int ret = 0;

	/* Probes read the captures with no lock. */
	if (enabler->was_enabled)
		return lttng_refuse(-EBUSY, "captures must come before a notifier is enabled");
	if (index == LTTNG_MAX_CAPTURES)
		return lttng_refuse(-ENOSPC, "a notifier can have %d captures at most",
				    LTTNG_MAX_CAPTURES);
	notifier->captures[notifier->nr_captures++] = code;
	list_for_each_entry(match, &enabler->matches, enabler_node)
		ret = ret ?: bind_captures(enabler, match->event);
	if (!ret)
		return 0;
	notifier->nr_captures = index;
	list_for_each_entry(match, &enabler->matches, enabler_node) {
		if (match->event->captures) {
			filter_program_destroy(match->event->captures[index]);
			match->event->captures[index] = NULL;
		}
	}
	return ret;
}

/* Opens the counters that @code names, and keeps them if @add succeeds. */
static int add_code(struct lttng_enabler *enabler, struct filter_code *code,
		    int (*add)(struct lttng_enabler *enabler, struct filter_code *code))
{
	const struct list_head *last;
	int ret;

	mutex_lock(&lttng_lock);
	last = enabler->variables.prev;
	ret = lttng_variables_open(&enabler->variables, code,
				   enabler->channel ? &enabler->channel->contexts : NULL);
	ret = ret ?: add(enabler, code);
	if (ret)
		lttng_variables_close(&enabler->variables, last);
	mutex_unlock(&lttng_lock);
	return ret;
}

int lttng_enabler_set_filter(struct lttng_enabler *enabler, struct filter_code *code)
{
	return add_code(enabler, code, set_filter);
}

int lttng_enabler_add_capture(struct lttng_enabler *enabler, struct filter_code *code)
{
	return add_code(enabler, code, add_capture);
}

static int check(const struct lttng_enabler *enabler)
{
	const struct lttng_match *match;
	struct filter_reason why;

	if (list_empty(&enabler->matches))
		return lttng_refuse(-ENOENT, "no event matches %s", enabler->selector.name);
	list_for_each_entry(match, &enabler->matches, enabler_node)
		if (match->program || !enabler->filter)
			return 0;
	match = list_first_entry(&enabler->matches, struct lttng_match, enabler_node);
	lttng_match_explain(match, &why);
	return lttng_refuse(-EINVAL, "the filter does not fit %s: %s",
			    match->event->source->desc->name, why.text);
}

int lttng_enabler_check(const struct lttng_enabler *enabler)
{
	int ret;

	mutex_lock(&lttng_lock);
	ret = check(enabler);
	mutex_unlock(&lttng_lock);
	return ret;
}

void lttng_enabler_show_arguments(struct lttng_enabler *enabler)
{
	mutex_lock(&lttng_lock);
	enabler->sees_arguments = true;
	mutex_unlock(&lttng_lock);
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

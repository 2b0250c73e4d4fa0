// SPDX-License-Identifier: GPL-2.0-only
/* Gives an enabler its filter, binds that to each of its events, and says where it does not fit. */
#include <linux/sched.h>

#include "base/refusal.h"
#include "event/batch.h"
#include "event/bind.h"
#include "event/enabler-filter.h"
#include "event/match.h"
#include "event/variable.h"

/* It logs one line however many events there are, since debugfs lists them all. */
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
	lttng_bind_explain(first->enabler, first->event, &why);
	pr_warn("a filter will never match %s (and %u more events): %s\n",
		first->event->source->desc->name, count - 1, why.text);
}

/* Probes do not see these programs until the matches are counted again. */
static int bind_filter(struct lttng_enabler *enabler, const struct filter_code *code)
{
	struct lttng_match *match;
	int ret = 0;

	list_for_each_entry(match, &enabler->matches, enabler_node) {
		ret = ret ?: lttng_try_bind(code, enabler, match->event, &match->program);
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
		lttng_enabler_set_enabled(enabler, false);
	ret = bind_filter(enabler, code);
	if (!ret) {
		enabler->filter = code;
		warn_of_unbound(enabler);
	}
	if (enabled)
		lttng_enabler_set_enabled(enabler, true);
	lttng_enabler_add_to_batch(&batch, enabler);
	lttng_batch_commit(&batch);
	return ret;
}

int lttng_enabler_add_code(struct lttng_enabler *enabler, struct filter_code *code,
			   int (*add)(struct lttng_enabler *enabler, struct filter_code *code))
{
	const struct list_head *last;
	int ret;

	mutex_lock(&lttng_lock);
	last = enabler->variables.prev;
	ret = lttng_variables_open(&enabler->variables, code, enabler->sink->contexts);
	ret = ret ?: add(enabler, code);
	if (ret)
		lttng_variables_close(&enabler->variables, last);
	mutex_unlock(&lttng_lock);
	return ret;
}

int lttng_enabler_set_filter(struct lttng_enabler *enabler, struct filter_code *code)
{
	return lttng_enabler_add_code(enabler, code, set_filter);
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
	lttng_bind_explain(match->enabler, match->event, &why);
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

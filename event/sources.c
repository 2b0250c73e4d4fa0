// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the list of sources, and applies the existing enablers to each that is added. */
#include <linux/export.h>

#include "event/match.h"
#include "event/sources.h"

LIST_HEAD(lttng_sources);

void lttng_source_add(struct lttng_source *source)
{
	struct lttng_enabler *enabler;

	lockdep_assert_held(&lttng_lock);
	list_add_tail(&source->node, &lttng_sources);
	list_for_each_entry(enabler, &lttng_enablers, node) {
		int ret = lttng_selects(&enabler->selector, source) ?
				  lttng_match_add(enabler, source) :
				  0;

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

		lttng_match_remove(
			list_first_entry(&event->matches, struct lttng_match, event_node));
	}
}

void lttng_sources_sync(void)
{
	lttng_enablers_reap();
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

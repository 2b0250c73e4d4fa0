/* SPDX-License-Identifier: GPL-2.0-only */
/* A match ties one enabler to the event of one source in its sink. All under lttng_lock. */
#ifndef TALLYTRACE_EVENT_MATCH_H
#define TALLYTRACE_EVENT_MATCH_H

#include "event/enabler.h"

#define LTTNG_MAX_MATCHES (1 << 20) /* in all */

struct lttng_match {
	struct hlist_node filter_node; /* in event->filters, while enabled and bound */
	struct filter_program *program; /* the enabler's filter, if it fits the event */
	struct lttng_enabler *enabler;
	struct lttng_event *event;
	struct list_head enabler_node;
	struct list_head event_node;
};

bool lttng_name_matches(const struct lttng_selector *selector, const struct lttng_source *source);

/* Each new enabler asks this of thousands of sources, most of which are of another kind. */
static inline bool lttng_selects(const struct lttng_selector *selector,
				 const struct lttng_source *source)
{
	return selector->kinds & source->flags && lttng_name_matches(selector, source);
}

/* Makes the event if the sink lacks it. */
int lttng_match_add(struct lttng_enabler *enabler, struct lttng_source *source);
/* Also removes the event, if this was its last match. Probes may still see either. */
void lttng_match_remove(struct lttng_match *match);
/* Frees the matches and events that were removed, once no probe can see them. */
void lttng_matches_free_removed(void);
/* Counts @match for or against its event. Takes effect when the event's batch is committed. */
void lttng_match_count(struct lttng_match *match, bool enabled);

#endif

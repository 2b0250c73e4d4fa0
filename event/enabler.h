/* SPDX-License-Identifier: GPL-2.0-only */
/* Enablers: standing rules that tie sources to a channel or to a notifier. */
#ifndef TALLYTRACE_EVENT_ENABLER_H
#define TALLYTRACE_EVENT_ENABLER_H

#include "filter/filter.h"
#include "lttng-events.h"

#define LTTNG_MAX_ENABLERS 16384 /* in a channel, or in a notifier group */
#define LTTNG_MAX_MATCHES  (1 << 20) /* pairs of enabler and source, in all */

/* The sources that one request made for itself: a kprobe, say. */
struct lttng_probe {
	struct lttng_source sources[2];
	unsigned int nr_sources;
	int (*add_site)(struct lttng_probe *probe, u64 offset); /* uprobes only */
	/* Called once no event uses the sources. Waits for running handlers, and frees. */
	void (*destroy)(struct lttng_probe *probe);
};

struct lttng_selector {
	char name[LTTNG_NAME_LEN]; /* a pattern, unless there is a @probe */
	unsigned int kinds; /* enum lttng_source_flags that the pattern applies to */
	struct lttng_probe *probe;
};

struct lttng_enabler {
	struct lttng_selector selector;
	struct lttng_channel *channel; /* or else... */
	struct lttng_notifier *notifier;
	struct filter_code *filter;
	struct list_head variables; /* the counters that the filter and the captures name */
	struct list_head matches;
	struct list_head node; /* in lttng_enablers */
	struct list_head channel_node;
	bool enabled;
	bool was_enabled;
	bool sees_arguments; /* at the exits of system calls */
};

/* One enabler that names one event. */
struct lttng_match {
	struct hlist_node filter_node; /* in event->filters, while enabled and bound */
	struct filter_program *program;
	struct lttng_enabler *enabler;
	struct lttng_event *event;
	struct list_head enabler_node;
	struct list_head event_node;
};

extern struct list_head lttng_enablers;

/* These take lttng_lock. Creating takes over selector->probe, even if it fails. */
struct lttng_enabler *lttng_enabler_create(const struct lttng_selector *selector,
					   struct lttng_channel *channel,
					   struct lttng_notifier *notifier);
int lttng_enabler_enable(struct lttng_enabler *enabler, bool enable);
int lttng_enabler_add_site(struct lttng_enabler *enabler, u64 offset);
int lttng_enabler_check(const struct lttng_enabler *enabler);
void lttng_enabler_show_arguments(struct lttng_enabler *enabler);
/* These take over @code if they succeed. */
int lttng_enabler_set_filter(struct lttng_enabler *enabler, struct filter_code *code);
int lttng_enabler_add_capture(struct lttng_enabler *enabler, struct filter_code *code);

/* Under lttng_lock. The enabler is freed by the next lttng_sources_sync(). */
void lttng_enabler_remove(struct lttng_enabler *enabler);
/* Under lttng_lock. Why the filter of a match with no program did not bind. */
void lttng_match_explain(const struct lttng_match *match, struct filter_reason *why);

#endif

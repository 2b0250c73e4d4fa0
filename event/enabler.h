/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An enabler is what one "lttng enable-event" makes. It ties the sources that it names to a sink,
 * and goes on applying to sources that appear later.
 */
#ifndef TALLYTRACE_EVENT_ENABLER_H
#define TALLYTRACE_EVENT_ENABLER_H

#include "event/sink.h"
#include "filter/filter.h"

#define LTTNG_MAX_ENABLERS 16384 /* in a channel, or in a notifier group */

/* The sources that one request made for itself: a kprobe, say. */
struct lttng_probe {
	struct lttng_source sources[2];
	unsigned int nr_sources;
	int (*add_site)(struct lttng_probe *probe, u64 offset); /* uprobes only */
	/* Called once no event uses the sources. Waits for running handlers, and frees. */
	void (*destroy)(struct lttng_probe *probe);
};

/* Which sources an enabler names. */
struct lttng_selector {
	char name[LTTNG_NAME_LEN]; /* a pattern, unless there is a @probe */
	unsigned int kinds; /* enum lttng_source_flags that the pattern applies to */
	struct lttng_probe *probe;
	const void *data; /* for the sink, which can read it while the enabler is being made */
};

struct lttng_enabler {
	struct lttng_selector selector;
	struct lttng_sink *sink;
	struct filter_code *filter;
	struct list_head variables; /* the counters that the filter and the captures name */
	struct list_head matches;
	struct list_head node; /* in lttng_enablers */
	struct list_head sink_node;
	u32 stack_flags, stack_copy_size; /* as in struct tallytrace_abi_stacks */
	bool enabled;
	bool was_enabled;
	bool sees_arguments; /* at the exits of system calls */
};

extern struct list_head lttng_enablers;

/* These take lttng_lock. Creating takes over selector->probe, even if it fails. */
struct lttng_enabler *lttng_enabler_create(const struct lttng_selector *selector,
					   struct lttng_sink *sink);
int lttng_enabler_enable(struct lttng_enabler *enabler, bool enable);
int lttng_enabler_add_site(struct lttng_enabler *enabler, u64 offset);

/* Under lttng_lock. Takes effect when a batch with the enabler's events is committed. */
void lttng_enabler_set_enabled(struct lttng_enabler *enabler, bool enabled);
void lttng_enabler_add_to_batch(struct list_head *batch, const struct lttng_enabler *enabler);

/*
 * Under lttng_lock. Removing takes an enabler out of the sight of new probes. Reaping waits for
 * the probes that are running, and then frees all that has been removed.
 */
void lttng_enabler_remove(struct lttng_enabler *enabler);
void lttng_enablers_reap(void);

#endif

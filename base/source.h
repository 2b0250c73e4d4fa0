/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A source is a place that occurrences come from: a tracepoint, one side of a system call, a
 * kprobe. It has an event for each sink that asks for it, which probes walk under RCU.
 */
#ifndef TALLYTRACE_BASE_SOURCE_H
#define TALLYTRACE_BASE_SOURCE_H

#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/list.h>

#include "base/lock.h"

struct ctf_field;
struct filter_variable;
struct lttng_event;
struct lttng_source;

struct lttng_event_desc {
	const char *name;
	/* Another name for enablers: the kernel's, or the bare name of a system call. */
	const char *alias;
	const struct ctf_field *fields;
	unsigned int nr_fields;
};

#define LTTNG_DESC(n, table, ...)                                                       \
	{                                                                               \
		.name = n, .fields = table, .nr_fields = ARRAY_SIZE(table), __VA_ARGS__ \
	}

/*
 * A source is attached while anyone wants its events. All are called under
 * lttng_lock; @detach need not wait for probes that are still running. @count_misses, which
 * may be NULL, counts as lost the occurrences that the kernel has skipped so far. It is called
 * before one of the source's events starts or stops.
 */
struct lttng_source_ops {
	int (*attach)(struct lttng_source *source);
	void (*detach)(struct lttng_source *source);
	void (*count_misses)(struct lttng_source *source);
	/*
	 * Optional. Says whether each of its live events is for followed processes alone, so that
	 * the probe can turn the others away first. Until it is called, that is not so.
	 */
	void (*narrow)(struct lttng_source *source, bool followed_only);
	/* For the exit of a system call: a field of its entry. */
	bool (*find_argument)(const struct lttng_source *source, const char *name,
			      struct filter_variable *found);
};

enum lttng_source_flags {
	/*
	 * Which enablers can name it. A source with none of these, such as a kprobe, belongs to the
	 * enabler that made it.
	 */
	LTTNG_SOURCE_TRACEPOINT = BIT(0),
	LTTNG_SOURCE_NATIVE_ENTRY = BIT(1),
	LTTNG_SOURCE_NATIVE_EXIT = BIT(2),
	LTTNG_SOURCE_COMPAT_ENTRY = BIT(3),
	LTTNG_SOURCE_COMPAT_EXIT = BIT(4),

	LTTNG_SOURCE_PINNED = BIT(8), /* its caller turned preemption off to call the probe */
	LTTNG_SOURCE_REGS = BIT(9), /* frame->regs has the state of the probed code */
	LTTNG_SOURCE_TARGETED = BIT(10), /* only the sinks with the scope frame->target get it */
	LTTNG_SOURCE_TRACE_EVENT = BIT(11), /* it comes through perf, which fills in frame->regs */
	LTTNG_SOURCE_SYSTEM_WIDE = BIT(12), /* recorded even outside the followed processes */
	/* These end a span or a probed function, and frame->start tells how that began. */
	LTTNG_SOURCE_SPAN_END = BIT(13),
	LTTNG_SOURCE_RETURN = BIT(14),
};

/* The probe's owner sets @desc, @ops and @flags, and zeroes the rest. */
struct lttng_source {
	struct hlist_head events;
	unsigned int users; /* events and hooks that keep it attached */
	unsigned int flags;
	const struct lttng_event_desc *desc;
	const struct lttng_source_ops *ops; /* may be NULL */
	struct list_head node;
};

/* False if nothing holds the source, so that a probe can skip its work. */
static __always_inline bool lttng_source_wanted(const struct lttng_source *source)
{
	return READ_ONCE(source->users);
}

/* Under lttng_lock. A source stays attached from its first hold to its last release. */
int lttng_source_hold(struct lttng_source *source);
void lttng_source_release(struct lttng_source *source);

#endif

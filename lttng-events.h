/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The API for probes, and the objects behind it.
 *
 * A source is a place that events come from: a tracepoint, one side of a system
 * call, a kprobe. A session has channels, and a channel has enablers: standing
 * rules that name sources. Each source that some enabler of a channel matches has
 * one event in that channel, however many enablers match it.
 *
 * lttng_lock guards all of it. Probes see the events of their source under RCU.
 * CPU hotplug callbacks never take that lock: its holders take the hotplug lock.
 */
#ifndef LTTNG_EVENTS_H
#define LTTNG_EVENTS_H

#include <linux/kref.h>
#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/uuid.h>
#include <tallytrace/abi.h>

#include "base/frame.h"
#include "context/context.h"
#include "ctf/packet.h"
#include "ctf/types.h"
#include "event/tracker.h"

#define LTTNG_MAX_SESSIONS 1024
#define LTTNG_MAX_CHANNELS 256 /* in a session */

extern struct mutex lttng_lock;
extern struct list_head lttng_sessions;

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

struct filter_variable;

/*
 * A source is attached while anyone wants its events. All are called under
 * lttng_lock; @detach need not wait for probes that are still running. @count_misses, which
 * may be NULL, counts the losses so far, before one of the events starts or stops.
 */
struct lttng_source_ops {
	int (*attach)(struct lttng_source *source);
	void (*detach)(struct lttng_source *source);
	void (*count_misses)(struct lttng_source *source);
	/* For the exit of a system call: a field of its entry. */
	bool (*find_argument)(const struct lttng_source *source, const char *name,
			      struct filter_variable *found);
};

enum lttng_source_flags {
	/* Which enablers can name it. A source with none of these is one enabler's own. */
	LTTNG_SOURCE_TRACEPOINT = BIT(0),
	LTTNG_SOURCE_NATIVE_ENTRY = BIT(1),
	LTTNG_SOURCE_NATIVE_EXIT = BIT(2),
	LTTNG_SOURCE_COMPAT_ENTRY = BIT(3),
	LTTNG_SOURCE_COMPAT_EXIT = BIT(4),

	LTTNG_SOURCE_PINNED = BIT(8), /* its caller turned preemption off to call the probe */
	LTTNG_SOURCE_REGS = BIT(9), /* frame->regs has the state of the probed code */
	LTTNG_SOURCE_TARGETED = BIT(10), /* only frame->target records it */
	LTTNG_SOURCE_TRACE_EVENT = BIT(11), /* it comes through perf, which fills in frame->regs */
	LTTNG_SOURCE_SYSTEM_WIDE = BIT(12), /* recorded even outside the followed processes */
};

/* The probe's owner sets @desc, @ops and @flags, and zeroes the rest. */
struct lttng_source {
	struct hlist_head events;
	/* The only live one of them, if it has no filter, scope or stack to see to. */
	const struct lttng_event *sole;
	unsigned int users; /* events and views that keep it attached */
	unsigned int flags;
	const struct lttng_event_desc *desc;
	const struct lttng_source_ops *ops; /* may be NULL */
	struct list_head node;
};

/* Lets a probe skip its work. */
static __always_inline bool lttng_source_wanted(const struct lttng_source *source)
{
	return READ_ONCE(source->users);
}

/*
 * Sources come and go in batches, under lttng_lock. Enablers that exist already
 * apply to a new one. A removed source may be freed after lttng_sources_sync().
 */
void lttng_source_add(struct lttng_source *source);
void lttng_source_remove(struct lttng_source *source);
void lttng_sources_sync(void);
extern struct list_head lttng_sources;

/* Under lttng_lock. Keeps a source attached. */
int lttng_source_hold(struct lttng_source *source);
void lttng_source_release(struct lttng_source *source);

/* Adding and removing a whole array, for modules. These take the lock. */
void lttng_sources_register(struct lttng_source *sources, unsigned int count);
void lttng_sources_unregister(struct lttng_source *sources, unsigned int count);

enum lttng_event_flags {
	LTTNG_EVENT_LIVE = BIT(0),
	LTTNG_EVENT_FILTERED = BIT(1), /* one of @filters must accept it */
	LTTNG_EVENT_TRACKED = BIT(2),
	LTTNG_EVENT_TARGETED = BIT(3),
	LTTNG_EVENT_NOTIFIES = BIT(4),
	LTTNG_EVENT_FOLLOWS = BIT(5), /* only in the processes that its session follows */
};

/* A source as one channel records it, or as one notifier reports it. */
struct lttng_event {
	struct hlist_node source_node;
	unsigned int flags;
	u32 id;
	u64 header_span; /* see ctf_header_span() */
	size_t overhead; /* of a record: its short header, and its contexts but for stacks' entries */
	struct lttng_channel *channel;
	struct hlist_head filters; /* of struct lttng_match, under RCU */
	struct lttng_notifier *notifier;
	struct filter_program **captures; /* one for each of the notifier's */

	struct lttng_source *source;
	struct list_head channel_node;
	struct list_head batch_node;
	struct list_head matches;
	unsigned int nr_enabled; /* matches whose enabler is enabled... */
	unsigned int nr_unfiltered; /* ...and has no filter */
	bool holds_source;
	bool declared;
};

struct lttng_channel {
	struct ring_stream __percpu *streams;
	enum ctf_header header;
	struct lttng_session *session;
	struct lttng_contexts contexts;

	struct ring_set *rings;
	struct lttng_event gap_event; /* has no source; only if there are counters */
	struct list_head node;
	struct list_head events;
	struct list_head enablers;
	unsigned int nr_enablers;
	u32 id;
	u32 next_event_id;
	bool enabled;
	bool admits; /* see lttng_channel_admits() */
};

struct lttng_session {
	struct lttng_trackers trackers;
	unsigned long *followed; /* see event/follow.h; NULL if it follows none */
	struct kref kref; /* one for each session, channel and event descriptor */
	struct list_head node;
	struct list_head channels;
	struct lttng_metadata *metadata;
	unsigned int id;
	unsigned int nr_channels;
	bool active;
	bool admits; /* see lttng_channel_admits() */
	bool frozen; /* was started, so the layout of its records is fixed */
	char name[LTTNG_NAME_LEN];
	char creation_time[LTTNG_TIME_LEN];
};

/*
 * Events go live one by one, so one store starts or stops all those of a session or a
 * channel. Only the slow path asks. The rings' fast path is shut while the answer is no.
 */
static inline bool lttng_channel_admits(const struct lttng_channel *channel)
{
	/* Partner: set_admits(). Once one event is recorded, all the others are live. */
	return smp_load_acquire(&channel->session->admits) && smp_load_acquire(&channel->admits);
}

struct ring_config;

/* These take lttng_lock. */
struct lttng_session *lttng_session_create(void);
void lttng_session_put(struct lttng_session *session);
int lttng_session_start(struct lttng_session *session);
int lttng_session_stop(struct lttng_session *session);
int lttng_session_regenerate(struct lttng_session *session);
int lttng_session_track(struct lttng_session *session, int type, int id, bool add);
int lttng_session_follow(struct lttng_session *session, pid_t pid);
struct lttng_channel *lttng_channel_create(struct lttng_session *session,
					   struct ring_config *config);
int lttng_channel_enable(struct lttng_channel *channel, bool enable);
/* @counter is used if @type is LTTNG_CONTEXT_PERF_COUNTER. */
int lttng_channel_add_context(struct lttng_channel *channel, u32 type,
			      const struct tallytrace_abi_context *counter);

static inline void lttng_session_get(struct lttng_session *session)
{
	kref_get(&session->kref);
}

#endif

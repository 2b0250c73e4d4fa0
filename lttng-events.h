/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sessions and their channels. A channel is a sink that writes each occurrence as a record in
 * its buffers, and a session starts and stops its channels together. lttng_lock guards them.
 *
 * Probes include this file for the API in event/dispatch.h and event/sources.h.
 */
#ifndef LTTNG_EVENTS_H
#define LTTNG_EVENTS_H

#include <linux/kref.h>
#include <linux/list.h>
#include <linux/uuid.h>
#include <tallytrace/abi.h>

#include "context/context.h"
#include "ctf/packet.h"
#include "ctf/types.h"
#include "event/dispatch.h"
#include "event/sources.h"

#define LTTNG_MAX_SESSIONS 1024
#define LTTNG_MAX_CHANNELS 256 /* in a session */

extern struct list_head lttng_sessions;

/* An event in a channel, with what its records need. */
struct lttng_channel_event {
	struct lttng_event event;
	struct lttng_channel *channel;
	u64 header_span; /* see ctf_header_span() */
	size_t overhead; /* of a record: its short header, and its contexts but for stacks' entries */
	u32 id;
	bool declared;
	u32 stack_flags, stack_copy_size; /* see sink/stacks.h */
};

#define lttng_channel_event_of(pointer) container_of(pointer, struct lttng_channel_event, event)

struct lttng_channel {
	struct ring_stream __percpu *streams;
	enum ctf_header header;
	struct lttng_session *session;
	struct lttng_contexts contexts;

	struct ring_set *rings;
	struct lttng_sink sink;
	struct lttng_channel_event gap_event; /* has no source; only if there are counters */
	struct list_head node;
	u32 id;
	u32 next_event_id;
	bool enabled;
	bool recording; /* see lttng_channel_is_recording() */
};

struct lttng_session {
	struct lttng_scope scope; /* of all its channels */
	struct kref kref; /* one for each session, channel and event descriptor, and each map */
	struct list_head node;
	struct list_head channels;
	struct list_head maps; /* see sink/map.h */
	struct lttng_metadata *metadata;
	unsigned int id;
	unsigned int nr_channels;
	unsigned int nr_maps;
	bool active;
	bool recording; /* see lttng_channel_is_recording() */
	bool frozen; /* was started, so the layout of its records is fixed */
	char name[LTTNG_NAME_LEN];
	char creation_time[LTTNG_TIME_LEN];
};

/*
 * Events go live one by one, yet all those of a session or a channel must start and stop at one
 * instant. So records are dropped unless two flags are set, each of which changes with one store.
 * Only the slow path tests them: the rings' fast path is shut while either is clear.
 */
static inline bool lttng_channel_is_recording(const struct lttng_channel *channel)
{
	/* Partner: set_session_recording(). Once one event is recorded, all the others are live. */
	if (!smp_load_acquire(&channel->session->recording))
		return false;
	/* Partner: set_channel_recording(), for the same reason. */
	return smp_load_acquire(&channel->recording);
}

#define lttng_channel_of(pointer) container_of(pointer, struct lttng_channel, sink)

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

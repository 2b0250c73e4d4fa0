// SPDX-License-Identifier: GPL-2.0-only
/* The life of a session: creating it, starting and stopping it, its scope, and its end. */
#include <linux/slab.h>

#include "base/refusal.h"
#include "context/counters.h"
#include "event/batch.h"
#include "event/enabler.h"
#include "lttng-events.h"
#include "ring/set.h"
#include "sink/channel.h"
#include "sink/map.h"
#include "sink/metadata.h"

LIST_HEAD(lttng_sessions);
static unsigned int nr_sessions;
static unsigned int next_session_id;

#define for_each_channel(channel, session) list_for_each_entry(channel, &(session)->channels, node)

struct lttng_session *lttng_session_create(void)
{
	struct lttng_session *session = kzalloc(sizeof(*session), GFP_KERNEL);

	if (!session)
		return ERR_PTR(-ENOMEM);
	session->metadata = lttng_metadata_create();
	if (!session->metadata) {
		kfree(session);
		return ERR_PTR(-ENOMEM);
	}
	kref_init(&session->kref);
	INIT_LIST_HEAD(&session->channels);
	INIT_LIST_HEAD(&session->maps);
	lttng_trackers_init(&session->scope.trackers);

	mutex_lock(&lttng_lock);
	if (nr_sessions == LTTNG_MAX_SESSIONS) {
		mutex_unlock(&lttng_lock);
		lttng_metadata_put(session->metadata);
		kfree(session);
		return ERR_PTR(lttng_refuse(-ENOSPC, "there can be %d sessions at most",
					    LTTNG_MAX_SESSIONS));
	}
	nr_sessions++;
	session->id = next_session_id++;
	list_add_tail(&session->node, &lttng_sessions);
	mutex_unlock(&lttng_lock);
	return session;
}

static void batch_session(struct list_head *batch, const struct lttng_session *session)
{
	struct lttng_channel *channel;
	struct lttng_map *map;

	for_each_channel(channel, session)
		lttng_batch_add_sink(batch, &channel->sink);
	list_for_each_entry(map, &session->maps, node)
		lttng_batch_add_sink(batch, &map->sink);
}

static void set_session_recording(struct lttng_session *session, bool recording)
{
	struct lttng_channel *channel;

	for_each_channel(channel, session)
		ring_set_allow_fast_path(channel->rings, recording);
	/* Partner: lttng_channel_is_recording(). A probe that sees true finds all events live. */
	smp_store_release(&session->recording, recording);
}

static void describe_trace(struct lttng_session *session)
{
	struct ctf_text at_switch = {};
	struct lttng_channel *channel;

	for_each_channel(channel, session)
		lttng_contexts_name_at_switch(&channel->contexts, &at_switch);
	lttng_metadata_describe_trace(session->metadata, session->name, session->creation_time,
				      &at_switch);
	ctf_text_free(&at_switch);
}

/* Writes the metadata for the first start, which fixes the layout of records for good. */
static int freeze(struct lttng_session *session)
{
	struct lttng_channel *channel;
	int ret;

	lttng_metadata_begin(session->metadata);
	describe_trace(session);
	for_each_channel(channel, session)
		lttng_channel_declare(channel);
	ret = lttng_metadata_end(session->metadata);
	if (ret)
		return ret;
	session->frozen = true;
	for_each_channel(channel, session)
		lttng_channel_freeze(channel);
	return 0;
}

static int start(struct lttng_session *session)
{
	struct lttng_channel *channel;
	LIST_HEAD(batch);
	int ret;

	if (session->active)
		return -EBUSY;
	session->active = true;
	batch_session(&batch, session);
	ret = lttng_batch_prepare(&batch);
	if (!ret && !session->frozen)
		ret = freeze(session);
	if (ret)
		session->active = false;
	else
		for_each_channel(channel, session)
			ring_set_start(channel->rings, channel->contexts.nr_counter_fields);
	lttng_batch_commit(&batch);
	if (!ret)
		set_session_recording(session, true);
	return ret;
}

static int stop(struct lttng_session *session)
{
	struct lttng_channel *channel;
	LIST_HEAD(batch);

	if (!session->active)
		return -EBUSY;
	set_session_recording(session, false);
	session->active = false;
	batch_session(&batch, session);
	lttng_batch_commit(&batch);
	/* Frames run with preemption off, so every writer has left when this returns. */
	synchronize_rcu();
	for_each_channel(channel, session)
		ring_set_stop(channel->rings);
	return 0;
}

static int regenerate(struct lttng_session *session)
{
	if (!session->active)
		return -EBUSY;
	lttng_metadata_begin(session->metadata);
	describe_trace(session);
	return lttng_metadata_end(session->metadata);
}

static int locked(int (*step)(struct lttng_session *session), struct lttng_session *session)
{
	int ret;

	mutex_lock(&lttng_lock);
	ret = step(session);
	mutex_unlock(&lttng_lock);
	return ret;
}

int lttng_session_start(struct lttng_session *session)
{
	return locked(start, session);
}

int lttng_session_stop(struct lttng_session *session)
{
	return locked(stop, session);
}

int lttng_session_regenerate(struct lttng_session *session)
{
	return locked(regenerate, session);
}

int lttng_session_track(struct lttng_session *session, int type, int id, bool add)
{
	unsigned int was_active;
	LIST_HEAD(batch);
	int ret;

	mutex_lock(&lttng_lock);
	was_active = session->scope.trackers.active;
	ret = lttng_trackers_change(&session->scope.trackers, type, id, add);
	if (session->scope.trackers.active != was_active) {
		batch_session(&batch, session);
		lttng_batch_commit(&batch);
	}
	mutex_unlock(&lttng_lock);
	return ret;
}

int lttng_session_follow(struct lttng_session *session, pid_t pid)
{
	LIST_HEAD(batch);
	int ret;

	mutex_lock(&lttng_lock);
	ret = lttng_follow(&session->scope.followed, pid);
	batch_session(&batch, session);
	lttng_batch_commit(&batch);
	mutex_unlock(&lttng_lock);
	return ret;
}

static void destroy_session(struct kref *kref)
{
	struct lttng_session *session = container_of(kref, struct lttng_session, kref);
	struct lttng_channel *channel, *next_channel;
	struct lttng_enabler *enabler, *next;
	bool had_enablers = false;

	mutex_lock(&lttng_lock);
	stop(session);
	list_del(&session->node);
	nr_sessions--;
	for_each_channel(channel, session) {
		had_enablers |= channel->sink.nr_enablers != 0;
		list_for_each_entry_safe(enabler, next, &channel->sink.enablers, sink_node)
			lttng_enabler_remove(enabler);
	}
	if (had_enablers)
		lttng_enablers_reap();
	list_for_each_entry_safe(channel, next_channel, &session->channels, node)
		lttng_channel_free(channel);
	mutex_unlock(&lttng_lock);

	lttng_follow_end(session->scope.followed);
	lttng_trackers_free(&session->scope.trackers);
	lttng_metadata_finalize(session->metadata);
	lttng_metadata_put(session->metadata);
	kfree(session);
}

void lttng_session_put(struct lttng_session *session)
{
	kref_put(&session->kref, destroy_session);
}

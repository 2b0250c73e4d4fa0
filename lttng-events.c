// SPDX-License-Identifier: GPL-2.0-only
/* Sessions and their channels. Events and enablers are in event/batch.c and event/enabler.c. */
#include <linux/slab.h>

#include "base/refusal.h"
#include "counter/gap.h"
#include "ctf/tsdl.h"
#include "event/batch.h"
#include "event/enabler.h"
#include "event/follow.h"
#include "lttng-events.h"
#include "ring/set.h"
#include "sink/metadata.h"

DEFINE_MUTEX(lttng_lock);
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
	lttng_trackers_init(&session->trackers);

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

static void batch_channel(struct list_head *batch, const struct lttng_channel *channel)
{
	struct lttng_event *event;

	list_for_each_entry(event, &channel->events, channel_node)
		lttng_batch_add(batch, event);
}

static void batch_session(struct list_head *batch, const struct lttng_session *session)
{
	struct lttng_channel *channel;

	for_each_channel(channel, session)
		batch_channel(batch, channel);
}

static void set_admits(bool *admits, bool value)
{
	lockdep_assert_held(&lttng_lock);
	/* Partner: lttng_channel_admits(). */
	smp_store_release(admits, value);
}

static void admit_session(struct lttng_session *session, bool admit)
{
	struct lttng_channel *channel;

	for_each_channel(channel, session)
		ring_set_allow_fast_path(channel->rings, admit);
	set_admits(&session->admits, admit);
}

static void admit_channel(struct lttng_channel *channel, bool admit)
{
	ring_set_allow_fast_path(channel->rings, admit);
	set_admits(&channel->admits, admit);
}

static bool has_counters(const struct lttng_channel *channel)
{
	return channel->contexts.nr_counter_fields;
}

static void declare_channel(struct lttng_channel *channel)
{
	struct ctf_stream stream = {
		.id = channel->id,
		.has_counters = has_counters(channel),
		.contexts = channel->contexts.fields,
		.nr_contexts = channel->contexts.nr_fields,
	};
	unsigned int count = has_counters(channel);
	struct lttng_event *event;
	u32 id = 0;

	list_for_each_entry(event, &channel->events, channel_node)
		count += event->holds_source;
	channel->header = count <= CTF_COMPACT_ESCAPE ? CTF_HEADER_COMPACT : CTF_HEADER_LARGE;
	stream.header = channel->header;
	ctf_declare_stream(&channel->session->metadata->body, &stream);

	list_for_each_entry(event, &channel->events, channel_node)
		if (event->holds_source)
			lttng_event_declare(event, event->source->desc, id++);
	if (has_counters(channel))
		lttng_event_declare(&channel->gap_event, &lttng_gap_desc, id++);
	channel->next_event_id = id;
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
	struct lttng_event *event;
	int ret;

	lttng_metadata_begin(session->metadata);
	describe_trace(session);
	for_each_channel(channel, session)
		declare_channel(channel);
	ret = lttng_metadata_end(session->metadata);
	if (ret)
		return ret;
	session->frozen = true;
	for_each_channel(channel, session) {
		lttng_gaps_start(&channel->contexts);
		list_for_each_entry(event, &channel->events, channel_node)
			event->declared = event->holds_source;
	}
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
			ring_set_start(channel->rings, has_counters(channel));
	lttng_batch_commit(&batch);
	if (!ret)
		admit_session(session, true);
	return ret;
}

static int stop(struct lttng_session *session)
{
	struct lttng_channel *channel;
	LIST_HEAD(batch);

	if (!session->active)
		return -EBUSY;
	admit_session(session, false);
	session->active = false;
	batch_session(&batch, session);
	lttng_batch_commit(&batch);
	/* Frames run with preemption off, so this outwaits every writer. */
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
	was_active = session->trackers.active;
	ret = lttng_trackers_change(&session->trackers, type, id, add);
	if (session->trackers.active != was_active) {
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
	ret = lttng_follow(&session->followed, pid);
	batch_session(&batch, session);
	lttng_batch_commit(&batch);
	mutex_unlock(&lttng_lock);
	return ret;
}

static void free_channel(struct lttng_channel *channel)
{
	ring_set_destroy(channel->rings);
	lttng_contexts_free(&channel->contexts);
	kvfree(channel);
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
		had_enablers |= channel->nr_enablers != 0;
		list_for_each_entry_safe(enabler, next, &channel->enablers, channel_node)
			lttng_enabler_remove(enabler);
	}
	if (had_enablers)
		lttng_sources_sync();
	list_for_each_entry_safe(channel, next_channel, &session->channels, node)
		free_channel(channel);
	mutex_unlock(&lttng_lock);

	lttng_follow_end(session->followed);
	lttng_trackers_free(&session->trackers);
	lttng_metadata_finalize(session->metadata);
	lttng_metadata_put(session->metadata);
	kfree(session);
}

void lttng_session_put(struct lttng_session *session)
{
	kref_put(&session->kref, destroy_session);
}

static struct lttng_channel *create_channel(struct lttng_session *session,
					    struct ring_config *config)
{
	struct lttng_channel *channel;
	struct ring_set *rings;

	if (session->frozen)
		return ERR_PTR(lttng_refuse(-EINVAL, "a started session takes no more channels"));
	if (session->nr_channels == LTTNG_MAX_CHANNELS)
		return ERR_PTR(lttng_refuse(-ENOSPC, "a session can have %d channels at most",
					    LTTNG_MAX_CHANNELS));
	channel = kvzalloc(sizeof(*channel), GFP_KERNEL);
	if (!channel)
		return ERR_PTR(-ENOMEM);
	config->stream_id = session->nr_channels;
	config->uuid = session->metadata->uuid;
	rings = ring_set_create(config);
	if (IS_ERR(rings)) {
		kvfree(channel);
		return ERR_CAST(rings);
	}
	lttng_contexts_init(&channel->contexts);
	channel->rings = rings;
	channel->streams = rings->streams;
	channel->session = session;
	channel->id = session->nr_channels++;
	channel->enabled = true;
	channel->admits = true;
	channel->gap_event.channel = channel;
	INIT_LIST_HEAD(&channel->events);
	INIT_LIST_HEAD(&channel->enablers);
	list_add_tail(&channel->node, &session->channels);
	return channel;
}

/* The channel lives as long as its session. */
struct lttng_channel *lttng_channel_create(struct lttng_session *session,
					   struct ring_config *config)
{
	struct lttng_channel *channel;

	mutex_lock(&lttng_lock);
	channel = create_channel(session, config);
	mutex_unlock(&lttng_lock);
	return channel;
}

int lttng_channel_enable(struct lttng_channel *channel, bool enable)
{
	LIST_HEAD(batch);
	int ret = -EEXIST;

	mutex_lock(&lttng_lock);
	if (channel->enabled != enable) {
		if (!enable)
			admit_channel(channel, false);
		channel->enabled = enable;
		batch_channel(&batch, channel);
		ret = lttng_batch_prepare(&batch);
		if (ret)
			channel->enabled = !enable;
		lttng_batch_commit(&batch);
		if (channel->enabled)
			admit_channel(channel, true);
	}
	mutex_unlock(&lttng_lock);
	return ret;
}

int lttng_channel_add_context(struct lttng_channel *channel, u32 type,
			      const struct tallytrace_abi_context *counter)
{
	bool is_counter = type == LTTNG_CONTEXT_PERF_COUNTER;
	struct lttng_spec spec;
	int ret = is_counter ? lttng_spec_from_abi(&spec, &counter->counter) : 0;

	if (ret)
		return ret;
	mutex_lock(&lttng_lock);
	if (channel->session->frozen)
		ret = lttng_refuse(-EPERM, "a started session takes no more contexts");
	else if (is_counter)
		ret = lttng_contexts_add_counter(&channel->contexts, counter, &spec);
	else
		ret = lttng_contexts_add(&channel->contexts, type);
	mutex_unlock(&lttng_lock);
	return ret;
}

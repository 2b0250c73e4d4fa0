// SPDX-License-Identifier: GPL-2.0-only
/* A channel as a sink: its events, and their declarations. sink/record.h writes the records. */
#include <linux/slab.h>

#include "base/refusal.h"
#include "context/counters.h"
#include "event/batch.h"
#include "sink/channel.h"
#include "sink/metadata.h"
#include "sink/record.h"
#include "sink/stacks.h"

static const struct lttng_sink_ops stack_event_ops;

static bool has_counters(const struct lttng_channel *channel)
{
	return channel->contexts.nr_counter_fields;
}

/* Gives @event its id, and appends its declaration to an update of the metadata. */
static void declare_event(struct lttng_channel_event *event, const struct lttng_event_desc *desc,
			  u32 id)
{
	const struct lttng_channel *channel = event->channel;
	struct lttng_metadata *metadata = channel->session->metadata;
	unsigned int count = desc->nr_fields;
	struct ctf_field *fields = NULL;

	lockdep_assert_held(&metadata->lock);
	event->id = id;
	event->header_span = ctf_header_span(channel->header, id);
	event->overhead = channel->header + channel->contexts.fixed_size;
	if (event->event.source && lttng_choose_stacks(event)) {
		event->event.ops = &stack_event_ops;
		fields = lttng_fields_with_stacks(desc, &count);
		if (!fields) {
			metadata->body.error = -ENOMEM;
			return;
		}
	}
	metadata->format->declare_event(&metadata->body, desc->name, id, channel->id,
					fields ?: desc->fields, count);
	kfree(fields);
}

/* The first start shows how many events there are, and so which form of record header is best. */
void lttng_channel_declare(struct lttng_channel *channel)
{
	struct ctf_stream stream = {
		.id = channel->id,
		.has_counters = has_counters(channel),
		.contexts = channel->contexts.fields,
		.nr_contexts = channel->contexts.nr_fields,
	};
	struct lttng_metadata *metadata = channel->session->metadata;
	unsigned int count = has_counters(channel);
	struct lttng_event *event;
	u32 id = 0;

	list_for_each_entry(event, &channel->sink.events, sink_node)
		count += event->holds_source;
	channel->header = count <= CTF_COMPACT_ESCAPE ? CTF_HEADER_COMPACT : CTF_HEADER_LARGE;
	stream.header = channel->header;
	metadata->format->declare_stream(&metadata->body, &stream);

	list_for_each_entry(event, &channel->sink.events, sink_node)
		if (event->holds_source)
			declare_event(lttng_channel_event_of(event), event->source->desc, id++);
	if (has_counters(channel))
		declare_event(&channel->gap_event, &lttng_gap_desc, id++);
	channel->next_event_id = id;
}

void lttng_channel_freeze(struct lttng_channel *channel)
{
	struct lttng_event *event;

	lttng_gaps_start(&channel->contexts);
	list_for_each_entry(event, &channel->sink.events, sink_node)
		lttng_channel_event_of(event)->declared = event->holds_source;
}

static int init_event(struct lttng_event *event, struct lttng_enabler *enabler)
{
	lttng_channel_event_of(event)->channel = lttng_channel_of(event->sink);
	return 0;
}

/* A session's first start declares all its events at once. Any that comes later is declared here. */
static int prepare_event(struct lttng_event *event)
{
	struct lttng_channel_event *own = lttng_channel_event_of(event);
	struct lttng_channel *channel = own->channel;
	int ret;

	if (!channel->session->frozen || own->declared)
		return 0;
	lttng_metadata_begin(channel->session->metadata);
	declare_event(own, event->source->desc, channel->next_event_id);
	ret = lttng_metadata_end(channel->session->metadata);
	if (ret)
		return ret;
	channel->next_event_id++;
	own->declared = true;
	return 0;
}

static bool is_active(const struct lttng_sink *sink)
{
	const struct lttng_channel *channel = lttng_channel_of(sink);

	return channel->enabled && channel->session->active;
}

static bool may_be_direct(const struct lttng_sink *sink)
{
	return !lttng_channel_of(sink)->contexts.need_calls;
}

static const struct lttng_sink_ops channel_ops = {
	.deliver = lttng_channel_deliver,
	.count_lost = lttng_channel_count_lost,
	.event_size = sizeof(struct lttng_channel_event),
	.init_event = init_event,
	.prepare_event = prepare_event,
	.is_active = is_active,
	.may_be_direct = may_be_direct,
};

/*
 * An event with stacks has these in place of its channel's, so that no other event's path tests for
 * stacks. With no @may_be_direct, probes never record it in line.
 */
static const struct lttng_sink_ops stack_event_ops = {
	.deliver = lttng_deliver_with_stacks,
	.count_lost = lttng_channel_count_lost,
	.prepare_event = prepare_event,
	.is_active = is_active,
};

void lttng_channel_free(struct lttng_channel *channel)
{
	ring_set_destroy(channel->rings);
	lttng_contexts_free_counters(&channel->contexts);
	kvfree(channel);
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
	channel->rings = rings;
	channel->streams = rings->streams;
	channel->session = session;
	channel->id = session->nr_channels++;
	channel->enabled = true;
	channel->recording = true;
	channel->gap_event.channel = channel;
	lttng_sink_init(&channel->sink, &channel_ops, &session->scope);
	channel->sink.contexts = &channel->contexts;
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

static void set_channel_recording(struct lttng_channel *channel, bool recording)
{
	ring_set_allow_fast_path(channel->rings, recording);
	/* Partner: lttng_channel_is_recording(). A probe that sees true finds all events live. */
	smp_store_release(&channel->recording, recording);
}

int lttng_channel_enable(struct lttng_channel *channel, bool enable)
{
	LIST_HEAD(batch);
	int ret = -EEXIST;

	mutex_lock(&lttng_lock);
	if (channel->enabled != enable) {
		if (!enable)
			set_channel_recording(channel, false);
		channel->enabled = enable;
		lttng_batch_add_sink(&batch, &channel->sink);
		ret = lttng_batch_prepare(&batch);
		if (ret)
			channel->enabled = !enable;
		lttng_batch_commit(&batch);
		if (channel->enabled)
			set_channel_recording(channel, true);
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

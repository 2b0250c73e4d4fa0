// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>

#include <babeltrace2/babeltrace.h>
#include <glib.h>

#include "trace/event-copy.h"
#include "trace/reader.h"
#include "trace/schema.h"
#include "trace/source.h"
#include "util/message.h"

struct stream_state {
	const struct channel *channel; /* NULL until a packet has named its CPU */
	uint32_t cpu;
	bool loss_pending; /* a loss came before the first packet, and so before the CPU was known */
	uint64_t loss_end;
};

struct reader {
	struct source *source;
	struct schema schema;
	struct trace_facts *facts;
	GPtrArray *notes;
	struct stream_state *streams;
	struct stream_state *last; /* of @event */
	struct event event;
	uint64_t details_from, details_until;
	bool noted_cpu_limit;
};

static void *copy_event(void *context, const struct bt_event *event, uint64_t time)
{
	const struct reader *reader = context;

	return event_copy(&reader->schema, event, reader->facts->metrics.count,
			  time >= reader->details_from && time < reader->details_until);
}

void reader_keep_details(struct reader *reader, uint64_t from, uint64_t to)
{
	reader->details_from = from;
	reader->details_until = to + 1;
}

static bool read_event(struct reader *reader, const struct stream_state *stream,
		       const struct event_copy *copy)
{
	struct event *event = &reader->event;

	if (!copy->type || copy->type->channel != stream->channel) {
		reader->facts->left_out++;
		return false;
	}
	event->copy = copy;
	event->type = copy->type;
	event->kind = copy->type->kind;
	event->values = copy->values;
	return true;
}

static bool read_packet(struct reader *reader, struct stream_state *stream,
			const struct bt_message *message)
{
	const struct bt_packet *packet = bt_message_packet_beginning_borrow_packet_const(message);
	const struct channel *channel =
		schema_channel(&reader->schema,
			       bt_stream_borrow_class_const(bt_packet_borrow_stream_const(packet)));
	const struct bt_field *context = bt_packet_borrow_context_field_const(packet);
	uint64_t cpu, bits;

	stream->channel = NULL;
	if (!channel || channel->cpu_id < 0)
		return false;
	cpu = member_integer(context, channel->cpu_id);
	if (cpu >= CPUS_MAX) {
		if (!reader->noted_cpu_limit)
			add_note(reader->notes,
				 "Packets of CPU %" PRIu64 " were left out: the limit is %d CPUs.",
				 cpu, CPUS_MAX);
		reader->noted_cpu_limit = true;
		reader->facts->cut = true;
		return false;
	}
	stream->channel = channel;
	stream->cpu = (uint32_t)cpu;
	reader->facts->has_stream[cpu] = true;
	if (channel != reader->schema.charged)
		return false;
	bits = channel->counter_gaps < 0 ? 0 : member_integer(context, channel->counter_gaps);
	reader->event.kind = EVENT_PACKET;
	reader->event.gaps = 0;
	for (size_t i = METRIC_COUNTERS; i < reader->facts->metrics.count; i++) {
		if (channel->gap_bits[i] < 64 && (bits >> channel->gap_bits[i] & 1))
			reader->event.gaps |= METRIC_BIT(i);
	}
	return true;
}

static bool read_loss(struct reader *reader, const struct stream_state *stream, uint64_t until)
{
	reader->event.kind = EVENT_LOSS;
	reader->event.until = until;
	return stream->channel == reader->schema.charged;
}

/*
 * libbabeltrace2 subtracts one packet's count of losses from the next one's, so a count that falls
 * arrives here as a huge number.
 */
static void count_loss(struct trace_facts *facts, uint64_t *total, uint64_t count)
{
	if (count > INT64_MAX)
		facts->losses_fell = true;
	else if (__builtin_add_overflow(*total, count, total))
		*total = UINT64_MAX;
}

/*
 * After a rotation, a chunk's first packet repeats the losses of earlier chunks. Such a loss takes
 * no time, and is not this trace's.
 */
static bool predates_trace(const struct bt_message *loss)
{
	const struct bt_stream *stream = bt_message_discarded_events_borrow_stream_const(loss);
	const struct bt_clock_snapshot *begin, *end;
	uint64_t count;

	if (bt_message_discarded_events_get_count(loss, &count) ||
	    !bt_stream_class_discarded_events_have_default_clock_snapshots(
		    bt_stream_borrow_class_const(stream)))
		return false;
	begin = bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(loss);
	end = bt_message_discarded_events_borrow_end_default_clock_snapshot_const(loss);
	return bt_clock_snapshot_get_value(begin) == bt_clock_snapshot_get_value(end);
}

static bool read_item(struct reader *reader, struct stream_state *stream,
		      const struct source_item *item)
{
	uint64_t count = 1; /* at least, where the trace does not say */

	if (item->event)
		return read_event(reader, stream, item->event);
	if (!item->message) {
		reader->facts->cut = true;
		return read_loss(reader, stream, UINT64_MAX);
	}
	switch (bt_message_get_type(item->message)) {
	case BT_MESSAGE_TYPE_PACKET_BEGINNING:
		return read_packet(reader, stream, item->message);
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		if (predates_trace(item->message))
			return false;
		if (!bt_message_discarded_events_get_count(item->message, &count))
			count = 1;
		count_loss(reader->facts, &reader->facts->discarded_events, count);
		break;
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		if (!bt_message_discarded_packets_get_count(item->message, &count))
			count = 1;
		count_loss(reader->facts, &reader->facts->discarded_packets, count);
		break;
	default:
		return false;
	}
	stream->loss_pending = !stream->channel;
	stream->loss_end = item->end;
	return read_loss(reader, stream, item->end);
}

const struct event *reader_next(struct reader *reader)
{
	struct event *event = &reader->event;
	struct source_item item;

	if (event->kind == EVENT_PACKET && reader->last->loss_pending) {
		reader->last->loss_pending = false;
		read_loss(reader, reader->last, reader->last->loss_end);
		return event;
	}
	while (source_next(reader->source, &item)) {
		struct stream_state *stream = &reader->streams[item.stream];

		if (!read_item(reader, stream, &item))
			continue;
		reader->last = stream;
		event->time = item.time;
		event->cpu = stream->cpu;
		event->counted = stream->channel == reader->schema.charged;
		return event;
	}
	return NULL;
}

struct reader *reader_open(const char *folder, struct trace_facts *facts, GPtrArray *notes)
{
	struct reader *reader = g_malloc0(sizeof(*reader));

	reader->facts = facts;
	reader->notes = notes;
	stored_manifest_read(&facts->manifest, folder, notes);
	reader->source = source_open(folder, facts->manifest.shortened, notes);
	if (!reader->source ||
	    !schema_read(&reader->schema, source_trace(reader->source), folder, facts, notes)) {
		reader_close(reader);
		return NULL;
	}
	reader->streams = g_malloc0_n(source_streams(reader->source), sizeof(*reader->streams));
	source_set_copier(reader->source, copy_event, reader);
	facts->late_start = source_late_start(reader->source);
	facts->cut = source_is_damaged(reader->source) || facts->manifest.differs;
	facts->lacks_stream = source_lacks_stream(reader->source) || facts->manifest.lacks_stream;
	return reader;
}

const GPtrArray *reader_types(const struct reader *reader)
{
	return reader->schema.types;
}

void reader_close(struct reader *reader)
{
	if (!reader)
		return;
	schema_clear(&reader->schema);
	source_close(reader->source);
	free(reader->streams);
	free(reader);
}

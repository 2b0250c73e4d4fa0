// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "schema.h"
#include "source.h"

struct stream_state {
	const struct channel *channel; /* NULL until a packet has named its CPU */
	uint32_t cpu;
	bool loss_pending; /* it came before the first packet, and so before the CPU was known */
	uint64_t loss_end;
};

struct reader {
	struct source *source;
	struct schema schema;
	struct trace_facts *facts;
	struct list *notes;
	struct stream_state *streams;
	struct stream_state *last; /* of @event */
	struct event event;
	bool told_of_cpu;
};

static const struct bt_field *member(const struct bt_field *structure, int place)
{
	return bt_field_structure_borrow_member_field_by_index_const(structure, (uint64_t)place);
}

static uint64_t integer(const struct bt_field *field)
{
	if (bt_field_class_type_is(bt_field_get_class_type(field),
				   BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		return (uint64_t)bt_field_integer_signed_get_value(field);
	return bt_field_integer_unsigned_get_value(field);
}

/* libbabeltrace2 2.0.4 reuses fields, and gives an empty string an earlier one's text. */
static const char *string(const struct bt_field *field)
{
	return bt_field_string_get_length(field) ? bt_field_string_get_value(field) : "";
}

static const struct bt_field *payload_of(const struct event *event)
{
	return bt_event_borrow_payload_field_const(event->record);
}

static const struct bt_field *context_member(const struct event *event, int place)
{
	return member(bt_event_borrow_common_context_field_const(event->record), place);
}

int64_t event_number(const struct event *event, unsigned int slot)
{
	int place = event->type->slots[slot];

	return place < 0 ? 0 : (int64_t)integer(member(payload_of(event), place));
}

const char *event_text(const struct event *event, unsigned int slot)
{
	int place = event->type->slots[slot];

	return place < 0 ? "" : string(member(payload_of(event), place));
}

const char *event_label(const struct event *event, unsigned int slot)
{
	int place = event->type->slots[slot];
	const struct bt_field *field = place < 0 ? NULL : member(payload_of(event), place);
	bt_field_class_enumeration_mapping_label_array labels;
	uint64_t count;

	if (!field || bt_field_get_class_type(field) != BT_FIELD_CLASS_TYPE_UNSIGNED_ENUMERATION ||
	    bt_field_enumeration_unsigned_get_mapping_labels(field, &labels, &count) || !count)
		return "unknown";
	return labels[0];
}

int event_gap_metric(const struct event *event)
{
	return channel_metric(event->type->channel, event_text(event, GAP_COUNTER));
}

int32_t event_tid(const struct event *event)
{
	int place = event->type->channel->tid;

	return place < 0 ? NO_TID : (int32_t)integer(context_member(event, place));
}

int32_t event_pid(const struct event *event)
{
	int place = event->type->channel->pid;

	return place < 0 ? NO_TID : (int32_t)integer(context_member(event, place));
}

int32_t event_pid_in(const struct event *event, uint64_t namespace)
{
	const struct channel *channel = event->type->channel;

	if (channel->vpid < 0 || channel->pid_ns < 0 ||
	    integer(context_member(event, channel->pid_ns)) != namespace)
		return NO_TID;
	return (int32_t)integer(context_member(event, channel->vpid));
}

const char *event_procname(const struct event *event)
{
	int place = event->type->channel->procname;

	return place < 0 ? NULL : string(context_member(event, place));
}

bool event_call_value(const struct event *event, size_t metric, uint64_t *value)
{
	int place = event->counted ? event->type->channel->call_views[metric] : -1;

	if (place >= 0)
		*value = integer(context_member(event, place));
	return place >= 0;
}

static void print_value(FILE *out, const struct bt_field *field)
{
	bt_field_class_type type = bt_field_get_class_type(field);

	if (type == BT_FIELD_CLASS_TYPE_STRING)
		fprintf(out, "\"%s\"", string(field));
	else if (!bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_INTEGER))
		fputs("...", out);
	else if (bt_field_class_integer_get_preferred_display_base(
			 bt_field_borrow_class_const(field)) == 16)
		fprintf(out, "0x%" PRIx64, integer(field));
	else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		fprintf(out, "%" PRId64, (int64_t)integer(field));
	else
		fprintf(out, "%" PRIu64, integer(field));
}

char *event_fields(const struct event *event)
{
	const struct bt_field *payload = payload_of(event);
	const struct bt_field_class *class = payload ? bt_field_borrow_class_const(payload) : NULL;
	uint64_t count = class ? bt_field_class_structure_get_member_count(class) : 0;
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (uint64_t i = 0; i < count; i++) {
		fprintf(out, "%s%s=", i ? " " : "",
			bt_field_class_structure_member_get_name(
				bt_field_class_structure_borrow_member_by_index_const(class, i)));
		print_value(out, member(payload, (int)i));
	}
	return must(fclose(out) ? NULL : text);
}

static bool read_event(struct reader *reader, const struct stream_state *stream,
		       const struct bt_message *message)
{
	struct event *event = &reader->event;
	const struct bt_field *context;

	event->record = bt_message_event_borrow_event_const(message);
	event->type = schema_type(&reader->schema, bt_event_borrow_class_const(event->record));
	if (!event->type || !stream->channel) {
		reader->facts->left_out++;
		return false;
	}
	event->kind = event->type->kind;
	if (stream->channel != reader->schema.charged)
		return true;
	context = bt_event_borrow_common_context_field_const(event->record);
	for (size_t i = METRIC_COUNTERS; i < reader->facts->metrics.count; i++)
		event->values[i] = integer(member(context, stream->channel->cpu_views[i]));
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
	cpu = integer(member(context, channel->cpu_id));
	if (cpu >= CPUS_MAX) {
		if (!reader->told_of_cpu)
			add_note(reader->notes,
				 "Packets of CPU %" PRIu64 " were left out: the limit is %d CPUs.",
				 cpu, CPUS_MAX);
		reader->told_of_cpu = true;
		reader->facts->cut = true;
		return false;
	}
	stream->channel = channel;
	stream->cpu = (uint32_t)cpu;
	reader->facts->has_stream[cpu] = true;
	if (channel != reader->schema.charged)
		return false;
	bits = channel->counter_gaps < 0 ? 0 : integer(member(context, channel->counter_gaps));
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

/* libbabeltrace2 subtracts one packet's count from the next one's, even if that is the smaller. */
static void count_loss(struct trace_facts *facts, uint64_t *total, uint64_t count)
{
	if (count > INT64_MAX)
		facts->losses_fell = true;
	else if (__builtin_add_overflow(*total, count, total))
		*total = UINT64_MAX;
}

static bool read_item(struct reader *reader, struct stream_state *stream,
		      const struct source_item *item)
{
	uint64_t count = 1; /* at least, where the trace does not say */

	if (!item->message) {
		reader->facts->cut = true;
		return read_loss(reader, stream, UINT64_MAX);
	}
	switch (bt_message_get_type(item->message)) {
	case BT_MESSAGE_TYPE_EVENT:
		return read_event(reader, stream, item->message);
	case BT_MESSAGE_TYPE_PACKET_BEGINNING:
		return read_packet(reader, stream, item->message);
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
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

struct reader *reader_open(const char *folder, struct trace_facts *facts, struct list *notes)
{
	struct reader *reader = zeroed(1, sizeof(*reader));

	reader->facts = facts;
	reader->notes = notes;
	stored_manifest_read(&facts->manifest, folder, notes);
	reader->source = source_open(folder, &facts->manifest.shortened, notes);
	if (!reader->source ||
	    !schema_read(&reader->schema, source_trace(reader->source), folder, facts, notes)) {
		reader_close(reader);
		return NULL;
	}
	reader->streams = zeroed(source_streams(reader->source), sizeof(*reader->streams));
	facts->late_start = source_late_start(reader->source);
	facts->cut = source_is_damaged(reader->source) || facts->manifest.differs;
	facts->lacks_stream = source_lacks_stream(reader->source) || facts->manifest.lacks_stream;
	return reader;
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

void trace_facts_clear(struct trace_facts *facts)
{
	metrics_clear(&facts->metrics);
	stored_manifest_clear(&facts->manifest);
	free(facts->host);
	free(facts->kernel);
	free(facts->tracer);
}

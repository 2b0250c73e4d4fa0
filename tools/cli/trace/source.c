// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include <glib.h>

#include "trace/input.h"
#include "trace/packet.h"
#include "trace/salvage.h"
#include "trace/source.h"
#include "util/file-limit.h"
#include "util/memory.h"
#include "util/message.h"
#include "util/scratch.h"
#include "util/text.h"

#define NS_PER_SECOND 1000000000

/* An event of a batch that has been copied, and whose message is gone. */
struct copied {
	void *event;
	uint64_t time;
};

struct stream {
	struct bt_message_iterator *iterator;
	const struct bt_stream *handle;
	const struct bt_message **batch;
	uint64_t taken, count; /* of the batch */
	struct copied *copies; /* for each NULL in the batch */
	uint64_t room; /* in @copies */
	struct source_item head;
	uint64_t frequency;
	char *fault; /* what the library met after the last message of the batch */
	bool ended, incomplete;
};

struct source {
	struct input input;
	struct stream *streams;
	size_t count;
	/* This holds the streams that have a head, the earliest first. GLib has no heap. */
	struct stream **heap;
	size_t live;
	bool head_given;
	struct stream *wanted; /* the one whose batch the sink is to fetch */
	uint64_t late_start;
	event_copier *copy;
	void *copier;
	const GPtrArray *shortened;
};

/*
 * libbabeltrace2 meets some kinds of damage with a failed assertion or a crash, so we print this.
 */
static const char library_crash[] =
	"tallytrace: the trace is damaged in a way that makes libbabeltrace2 crash; if it has a folder called index, try without that\n";

static bt_component_class_initialize_method_status sink_initialize(
	struct bt_self_component_sink *sink,
	struct bt_self_component_sink_configuration *configuration,
	const struct bt_value *parameters, void *data)
{
	const struct source *source = data;

	(void)configuration;
	(void)parameters;
	bt_self_component_set_data(bt_self_component_sink_as_self_component(sink), data);
	for (size_t i = 0; i < source->count; i++) {
		char *name = g_strdup_printf("%zu", i);
		bool failed = bt_self_component_sink_add_input_port(sink, name, NULL, NULL);

		free(name);
		if (failed)
			return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	}
	return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static struct source *source_of(struct bt_self_component_sink *sink)
{
	return bt_self_component_get_data(bt_self_component_sink_as_self_component(sink));
}

static bt_component_class_sink_graph_is_configured_method_status sink_connect(
	struct bt_self_component_sink *sink)
{
	struct source *source = source_of(sink);

	for (size_t i = 0; i < source->count; i++) {
		if (bt_message_iterator_create_from_sink_component(
			    sink, bt_self_component_sink_borrow_input_port_by_index(sink, i),
			    &source->streams[i].iterator))
			return BT_COMPONENT_CLASS_SINK_GRAPH_IS_CONFIGURED_METHOD_STATUS_ERROR;
	}
	return BT_COMPONENT_CLASS_SINK_GRAPH_IS_CONFIGURED_METHOD_STATUS_OK;
}

static const char *stream_path(const struct stream *stream)
{
	return (stream->handle ? bt_stream_get_name(stream->handle) : NULL) ?: "of a stream";
}

static void end_stream(struct source *source, struct stream *stream, const char *fault)
{
	const char *name = basename(stream_path(stream));
	bool cut = has_text(source->input.salvage.cut, name) || has_text(source->shortened, name);

	stream->ended = true;
	stream->incomplete = cut || fault;
	if (fault && !cut)
		add_note(
			source->input.notes,
			"The file %s is damaged (%s). The rest of it was left out, and the last events before that may be wrong.",
			name, fault);
}

static bt_component_class_sink_consume_method_status sink_consume(
	struct bt_self_component_sink *sink)
{
	struct source *source = source_of(sink);
	struct stream *stream = source->wanted;
	bt_message_iterator_next_status status;
	const struct bt_error *error;

	if (!stream)
		return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_OK;
	status = bt_message_iterator_next(stream->iterator, &stream->batch, &stream->count);
	stream->taken = 0;
	/*
	 * The messages before a fault come with a good status and a pending error, so check for
	 * both.
	 */
	error = bt_current_thread_take_error();
	if (error || status < 0)
		stream->fault = input_error_text(error);
	if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK) {
		stream->count = 0;
		end_stream(source, stream, stream->fault);
	}
	return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_OK;
}

static bool add_sink(struct source *source, const struct bt_component_source *reader)
{
	struct bt_component_class_sink *class =
		must(bt_component_class_sink_create("tallytrace", sink_consume));
	const struct bt_component_sink *sink;
	bool failed;

	source->count = bt_component_source_get_output_port_count(reader);
	source->streams = g_malloc0_n(source->count, sizeof(*source->streams));
	source->heap = g_malloc0_n(source->count, sizeof(struct stream *));
	bt_component_class_sink_set_initialize_method(class, sink_initialize);
	bt_component_class_sink_set_graph_is_configured_method(class, sink_connect);
	failed = bt_graph_add_sink_component_with_initialize_method_data(
		source->input.graph, class, "report", NULL, source, BT_LOGGING_LEVEL_NONE, &sink);
	bt_component_class_sink_put_ref(class);
	for (size_t i = 0; !failed && i < source->count; i++)
		failed = bt_graph_connect_ports(
			source->input.graph,
			bt_component_source_borrow_output_port_by_index_const(reader, i),
			bt_component_sink_borrow_input_port_by_index_const(sink, i), NULL);
	return !failed && !bt_graph_run_once(source->input.graph);
}

static bool build_graph(struct source *source, const char *folder,
			const struct bt_component_class_source *class)
{
	const struct bt_component_source *reader = input_open(&source->input, folder, class);
	char *reason;

	if (!reader || add_sink(source, reader))
		return reader;
	reason = input_error_text(bt_current_thread_take_error());
	complain("cannot open the streams of %s (libbabeltrace2: %s)", folder, reason);
	free(reason);
	return false;
}

static uint64_t nanoseconds(const struct stream *stream, const struct bt_clock_snapshot *snapshot)
{
	uint64_t cycles = bt_clock_snapshot_get_value(snapshot);

	if (stream->frequency == NS_PER_SECOND)
		return cycles;
	return (uint64_t)((long double)cycles * NS_PER_SECOND / stream->frequency);
}

static void begin_stream(struct stream *stream, const struct bt_message *message)
{
	const struct bt_clock_class *clock;

	stream->handle = bt_message_stream_beginning_borrow_stream_const(message);
	bt_stream_get_ref(stream->handle);
	clock = bt_stream_class_borrow_default_clock_class_const(
		bt_stream_borrow_class_const(stream->handle));
	stream->frequency = clock ? bt_clock_class_get_frequency(clock) : 0;
}

/*
 * Sets an item's times. A message with no time of its own keeps that of the one before, and a loss
 * with no end lasts for ever.
 */
static void stamp(struct stream *stream, struct source_item *item)
{
	const struct bt_message *message = item->message;
	const struct bt_clock_snapshot *begin = NULL, *end = NULL;
	bt_message_type type = bt_message_get_type(message);
	const struct bt_stream_class *class;

	if (type == BT_MESSAGE_TYPE_STREAM_BEGINNING)
		begin_stream(stream, message);
	if (!stream->frequency)
		return;
	if (type == BT_MESSAGE_TYPE_EVENT) {
		item->time = nanoseconds(
			stream, bt_message_event_borrow_default_clock_snapshot_const(message));
		return;
	}
	class = bt_stream_borrow_class_const(stream->handle);
	if (type == BT_MESSAGE_TYPE_PACKET_BEGINNING &&
	    bt_stream_class_packets_have_beginning_default_clock_snapshot(class)) {
		begin = bt_message_packet_beginning_borrow_default_clock_snapshot_const(message);
	} else if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS &&
		   bt_stream_class_discarded_events_have_default_clock_snapshots(class)) {
		end = bt_message_discarded_events_borrow_end_default_clock_snapshot_const(message);
	} else if (type == BT_MESSAGE_TYPE_DISCARDED_PACKETS &&
		   bt_stream_class_discarded_packets_have_default_clock_snapshots(class)) {
		end = bt_message_discarded_packets_borrow_end_default_clock_snapshot_const(message);
	}
	if (begin && nanoseconds(stream, begin) > item->time)
		item->time = nanoseconds(stream, begin);
	item->end = end ? nanoseconds(stream, end) : UINT64_MAX;
}

static void copy_item(const struct source *source, struct source_item *item)
{
	item->event = source->copy(source->copier,
				   bt_message_event_borrow_event_const(item->message), item->time);
	bt_message_put_ref(item->message);
	item->message = NULL;
}

/*
 * Copies a batch's events and releases their messages at once, so that the library can reuse those
 * while they are still in the cache.
 */
static void copy_batch(const struct source *source, struct stream *stream)
{
	if (stream->room < stream->count) {
		stream->room = stream->count;
		stream->copies = g_renew(struct copied, stream->copies, stream->room);
	}
	for (uint64_t i = stream->taken; i < stream->count; i++) {
		struct source_item item = { .message = stream->batch[i] };

		if (bt_message_get_type(item.message) != BT_MESSAGE_TYPE_EVENT)
			continue;
		stamp(stream, &item);
		copy_item(source, &item);
		stream->copies[i] = (struct copied){ item.event, item.time };
		stream->batch[i] = NULL;
	}
}

static void take_head(struct stream *stream)
{
	uint64_t at = stream->taken++;

	stream->head.message = stream->batch[at];
	if (stream->head.message) {
		stamp(stream, &stream->head);
		return;
	}
	stream->head.event = stream->copies[at].event;
	stream->head.time = stream->copies[at].time;
}

static void drop_head(struct stream *stream)
{
	bt_message_put_ref(stream->head.message);
	free(stream->head.event);
	stream->head.message = NULL;
	stream->head.event = NULL;
}

/* Moves the stream's head on by one message. Returns false if there is none. */
static bool advance(struct source *source, struct stream *stream)
{
	uint64_t previous = stream->head.time;

	drop_head(stream);
	if (!stream->ended && stream->taken == stream->count && stream->fault) {
		end_stream(source, stream, stream->fault);
	} else if (!stream->ended && stream->taken == stream->count) {
		source->wanted = stream;
		scratch_set_crash_message(library_crash);
		if (bt_graph_run_once(source->input.graph))
			end_stream(source, stream, "libbabeltrace2 has stopped");
		scratch_set_crash_message(NULL);
		if (source->copy && stream->handle)
			copy_batch(source, stream);
	}
	if (!stream->ended) {
		take_head(stream);
		if (stream->head.time >= previous)
			return true;
		end_stream(source, stream, "its time runs backwards");
		drop_head(stream);
		stream->head.time = previous;
	}
	if (!stream->incomplete)
		return false;
	stream->incomplete = false;
	return true;
}

static bool earlier(const struct stream *a, const struct stream *b)
{
	return a->head.time != b->head.time ? a->head.time < b->head.time : a < b;
}

static void sift_down(struct source *source, size_t at)
{
	struct stream **heap = source->heap;
	struct stream *moving = heap[at];

	for (size_t child = 2 * at + 1; child < source->live; child = 2 * at + 1) {
		if (child + 1 < source->live && earlier(heap[child + 1], heap[child]))
			child++;
		if (!earlier(heap[child], moving))
			break;
		heap[at] = heap[child];
		at = child;
	}
	heap[at] = moving;
}

static void start_streams(struct source *source)
{
	for (size_t i = 0; i < source->count; i++) {
		struct stream *stream = &source->streams[i];
		struct packet first;
		bool more;

		stream->head.stream = i;
		do {
			more = advance(source, stream);
		} while (stream->head.message && bt_message_get_type(stream->head.message) ==
							 BT_MESSAGE_TYPE_STREAM_BEGINNING);
		if (!more)
			continue;
		source->heap[source->live++] = stream;
		if (stream->head.time > source->late_start &&
		    packet_read_first(stream_path(stream), &first) && first.sequence)
			source->late_start = stream->head.time;
	}
	for (size_t i = source->live / 2; i-- > 0;)
		sift_down(source, i);
}

struct source *source_open(const char *folder, const GPtrArray *shortened, GPtrArray *notes)
{
	const struct bt_component_class_source *class = input_find_class();
	struct source *source;
	bool built;

	if (!class) {
		complain(
			"libbabeltrace2 cannot find its plugin for CTF; reinstall it, or set BABELTRACE_PLUGIN_PATH");
		return NULL;
	}
	source = g_malloc0(sizeof(*source));
	source->shortened = shortened;
	source->input.notes = notes;
	salvage_init(&source->input.salvage);
	raise_file_limit();
	scratch_set_crash_message(library_crash);
	built = build_graph(source, folder, class);
	scratch_set_crash_message(NULL);
	if (built) {
		start_streams(source);
		if (source_trace(source))
			return source;
		complain("%s holds no events: it has no stream file with a packet", folder);
	}
	for (size_t i = 0; i < notes->len; i++)
		complain("%s", (char *)notes->pdata[i]);
	source_close(source);
	return NULL;
}

void source_close(struct source *source)
{
	if (!source)
		return;
	for (size_t i = 0; i < source->count; i++) {
		struct stream *stream = &source->streams[i];

		drop_head(stream);
		for (uint64_t at = stream->taken; at < stream->count; at++) {
			if (stream->batch[at])
				bt_message_put_ref(stream->batch[at]);
			else
				free(stream->copies[at].event);
		}
		free(stream->copies);
		bt_stream_put_ref(stream->handle);
		bt_message_iterator_put_ref(stream->iterator);
		free(stream->fault);
	}
	bt_graph_put_ref(source->input.graph);
	salvage_clear(&source->input.salvage);
	free(source->heap);
	free(source->streams);
	free(source);
}

size_t source_streams(const struct source *source)
{
	return source->count;
}

const struct bt_trace *source_trace(const struct source *source)
{
	for (size_t i = 0; i < source->count; i++) {
		if (source->streams[i].handle)
			return bt_stream_borrow_trace_const(source->streams[i].handle);
	}
	return NULL;
}

uint64_t source_late_start(const struct source *source)
{
	return source->late_start;
}

bool source_is_damaged(const struct source *source)
{
	return source->input.salvage.damaged;
}

bool source_lacks_stream(const struct source *source)
{
	return source->input.salvage.lacks_stream;
}

void source_set_copier(struct source *source, event_copier *copy, void *context)
{
	source->copy = copy;
	source->copier = context;
}

bool source_next(struct source *source, struct source_item *item)
{
	struct source_item *head;

	if (source->head_given && source->live) {
		if (!advance(source, source->heap[0]))
			source->heap[0] = source->heap[--source->live];
		sift_down(source, 0);
	}
	if (!source->live)
		return false;
	source->head_given = true;
	head = &source->heap[0]->head;
	/*
	 * A stream's first batch was read before there was a copier, so its events are copied here.
	 */
	if (head->message && bt_message_get_type(head->message) == BT_MESSAGE_TYPE_EVENT)
		copy_item(source, head);
	*item = *head;
	return true;
}

// SPDX-License-Identifier: MIT
/*
 * Writes the records of packets that are not full yet. Ending such a packet would take an
 * interrupt on its CPU, whose own events would open the next, so an idle CPU would never rest
 * again. Instead the packet stays open, and the file gets a preview: a copy of its records so far,
 * under a header that ends with them.
 */
#include <string.h>

#include "session.h"

/*
 * A writer moves the head first and fills in its record afterwards, with preemption off. This is
 * thousands of times as long as that takes. Should a hypervisor stop a CPU for longer just there,
 * the next preview, or the packet itself, mends the file.
 */
#define RECORD_DONE_NS 100000000

/* Nothing in a discarding buffer changes until it is consumed, and its packets lie in order. */
static int preview(struct tt_folder *folder, struct tt_buffer *buffer, unsigned long consumed)
{
	const struct tallytrace_channel *channel = buffer->channel;
	const char *packet = buffer->stream.mapping +
			     consumed % (channel->packet_size * channel->nr_packets);
	size_t size = buffer->head - consumed;
	struct tallytrace_packet header = {};
	int error;

	if (buffer->head == buffer->previewed || size < TT_PLAIN_HEADER_SIZE ||
	    size >= channel->packet_size)
		return 0;
	memcpy(&header, packet, TT_PLAIN_HEADER_SIZE);
	header.timestamp_end = buffer->head_time;
	header.content_bits = header.packet_bits = (uint64_t)size * 8;
	header.events_discarded = buffer->events_lost;
	error = tt_folder_update_metadata(folder) ?:
			tt_folder_preview(folder, &buffer->file, &header, packet);
	buffer->previewed = buffer->head;
	return error;
}

static int flush_buffer(struct tallytrace_session *session, struct tt_buffer *buffer)
{
	unsigned long consumed = 0, head = 0;
	int error = tt_buffer_consume(session, buffer);
	uint64_t now = 0;

	if (error < 0)
		return error;
	error = tt_folder_check_file(session->output, &buffer->file);
	error = error ?:
			tt_stream_positions(&buffer->stream, LTTNG_SAMPLE_POSITIONS, &consumed,
					    &head);
	error = error ?:
			tt_stream_check(tt_ioctl(buffer->stream.fd, LTTNG_CURRENT_TIMESTAMP, &now));
	if (error || now - buffer->head_time < RECORD_DONE_NS)
		return error;
	error = preview(session->output, buffer, consumed);
	buffer->head = head;
	buffer->head_time = now;
	return error;
}

int tallytrace_session_flush(struct tallytrace_session *session)
{
	int error = tt_session_output_error(session);

	if (error)
		return error;
	if (session->overwrite)
		return tt_fail(-EINVAL, "an overwrite session has snapshots, and no other output");
	if (!session->started)
		return tt_fail(-EINVAL, "the session has not been started");
	error = tt_folder_check_file(session->output, &session->output->metadata);
	for (struct tt_buffer *buffer = session->buffers; buffer; buffer = buffer->next)
		error = error ?: flush_buffer(session, buffer);
	session->output_error = error;
	return error;
}

// SPDX-License-Identifier: MIT
/* Copies packets from a session's buffers to a folder as they fill, and counts what it copied. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "session.h"

#define READY_AT_ONCE 64

static int watch_buffer(struct tallytrace_session *session, struct tt_buffer *buffer)
{
	/* A full buffer says POLLPRI in place of POLLIN. */
	struct epoll_event event = { .events = EPOLLIN | EPOLLPRI, .data.ptr = buffer };
	uint64_t cpu = 0;
	int error = tt_stream_check(tt_ioctl(buffer->stream.fd, LTTNG_INSTANCE_ID, &cpu));

	if (error)
		return error;
	snprintf(buffer->file.name, sizeof(buffer->file.name), "%s_%" PRIu64, buffer->channel->name,
		 cpu);
	if (!session->overwrite &&
	    epoll_ctl(session->epoll, EPOLL_CTL_ADD, buffer->stream.fd, &event))
		return tt_fail_errno("cannot watch a buffer");
	return 0;
}

static int open_buffer(const struct tallytrace_channel *channel)
{
	struct tallytrace_session *session = channel->session;
	struct tt_buffer *buffer = malloc(sizeof(*buffer));
	int error;

	if (!buffer)
		return tt_no_memory();
	*buffer = (struct tt_buffer){ .next = session->buffers, .channel = channel, .file.fd = -1 };
	error = tt_stream_init(&buffer->stream, session->root, channel->fd);
	if (error)
		goto free;
	error = watch_buffer(session, buffer);
	if (error)
		goto close;
	session->buffers = buffer;
	return 0;

close:
	tt_stream_deinit(&buffer->stream);
free:
	free(buffer);
	return error;
}

int tt_session_open_buffers(struct tallytrace_session *session)
{
	for (const struct tallytrace_channel *channel = session->channels; channel;) {
		int error = open_buffer(channel);

		if (error == -ENOENT)
			channel = channel->next;
		else if (error)
			return error;
	}
	return 0;
}

int tt_buffer_copy_held(struct tt_buffer *buffer, struct tt_folder *folder, unsigned long put)
{
	struct tt_packet packet;
	uint64_t gaps = 0;
	int error = tt_stream_held(&buffer->stream, &packet), put_error;

	error = error ?: tt_folder_update_metadata(folder);
	error = error ?: tt_folder_append(folder, &buffer->file, &packet);
	if (!error) {
		if (buffer->channel->has_counters)
			gaps = ((const struct tallytrace_packet *)packet.bytes)->counter_gaps;
		buffer->channel->session->packets_with_gaps += gaps != 0;
		error = tt_stream_check(
			tt_ioctl(buffer->stream.fd, LTTNG_EVENTS_DISCARDED, &buffer->events_lost));
	}
	put_error = tt_ioctl(buffer->stream.fd, put, NULL);
	return error ?: tt_stream_check(put_error);
}

/*
 * It goes round the buffer once at most, so that a CPU that never rests cannot starve the others.
 */
int tt_buffer_consume(struct tallytrace_session *session, struct tt_buffer *buffer)
{
	unsigned int count = 0;

	for (; count < buffer->channel->nr_packets && !session->output_error; count++) {
		int error = tt_ioctl(buffer->stream.fd, LTTNG_GET_NEXT, NULL);

		if (error == -EAGAIN || error == -ENODATA)
			break;
		session->output_error = tt_stream_check(error) ?:
						tt_buffer_copy_held(buffer, session->output,
								    LTTNG_PUT_NEXT);
	}
	return session->output_error ?: (int)count;
}

int tt_session_output_error(const struct tallytrace_session *session)
{
	if (session->output_error)
		tt_set_error_cause(-session->output_error, "writing to %s has ended",
				   session->output->path);
	return session->output_error;
}

static int drain_buffer(struct tallytrace_session *session, struct tt_buffer *buffer)
{
	int count = tt_buffer_consume(session, buffer);

	/* A buffer that was full had no room for the packet that tells of its last losses. */
	if (count == (int)buffer->channel->nr_packets) {
		count = tt_stream_check(tt_ioctl(buffer->stream.fd, LTTNG_FLUSH_EMPTY, NULL));
		count = count ?: tt_buffer_consume(session, buffer);
	}
	return count < 0 ? count : tt_folder_sync_file(session->output, &buffer->file);
}

int tt_session_drain(struct tallytrace_session *session, bool everything)
{
	int error = tt_session_output_error(session);

	if (error || session->overwrite)
		return error;
	session->output_error = tt_folder_update_metadata(session->output);
	if (session->output_error)
		return session->output_error;
	error = tt_session_open_buffers(session);
	for (struct tt_buffer *buffer = session->buffers; buffer; buffer = buffer->next) {
		error = error ?: tt_folder_open_file(session->output, &buffer->file);
		if (everything)
			error = error ?: drain_buffer(session, buffer);
	}
	return error ?: tt_folder_sync_file(session->output, &session->output->metadata);
}

int tallytrace_session_fd(const struct tallytrace_session *session)
{
	return session->epoll;
}

int tallytrace_session_consume(struct tallytrace_session *session, int timeout_ms)
{
	struct epoll_event ready[READY_AT_ONCE];
	int error = tt_session_output_error(session), nr_ready, packets = 0;

	if (error)
		return error;
	if (!session->started)
		return tt_fail(-EINVAL, "the session has not been started");
	nr_ready = epoll_wait(session->epoll, ready, ARRAY_SIZE(ready), timeout_ms);
	if (nr_ready < 0)
		return errno == EINTR ? 0 : tt_fail_errno("cannot wait for the buffers");
	for (int i = 0; i < nr_ready; i++) {
		struct tt_buffer *buffer = ready[i].data.ptr;
		int count = buffer ? tt_buffer_consume(session, buffer) :
				     tt_session_open_buffers(session);

		if (count < 0)
			return count;
		packets += count;
	}
	return packets;
}

int tallytrace_session_files(const struct tallytrace_session *session,
			     int (*visit)(const char *name, uint64_t size, void *data), void *data)
{
	const struct tt_folder *output = session->output;
	off_t size = output ? output->metadata.size : session->snapshot_metadata_size;
	int result = size ? visit("metadata", size, data) : 0;

	for (const struct tt_buffer *buffer = session->buffers; buffer && !result;
	     buffer = buffer->next) {
		size = output ? buffer->file.size : buffer->snapshot_size;
		if (size || buffer->file.fd >= 0)
			result = visit(buffer->file.name, size, data);
	}
	return result;
}

static int buffer_stat(const struct tt_buffer *buffer, enum tallytrace_stat stat, uint64_t *sum)
{
	unsigned long consumed = 0, produced = 0;
	int error = 0;

	if (stat == TALLYTRACE_STAT_EVENTS_LOST) {
		*sum += buffer->events_lost;
	} else if (stat == TALLYTRACE_STAT_STREAMS) {
		*sum += 1;
	} else {
		error = tt_stream_positions(&buffer->stream, LTTNG_SAMPLE_POSITIONS, &consumed,
					    &produced);
		*sum += produced - consumed;
	}
	return error;
}

int tallytrace_session_stat(struct tallytrace_session *session, enum tallytrace_stat stat,
			    uint64_t *value)
{
	int error = 0;

	switch (stat) {
	case TALLYTRACE_STAT_BYTES_WRITTEN:
		*value = session->output ? session->output->bytes : session->snapshot_bytes;
		return 0;
	case TALLYTRACE_STAT_PACKETS_LOST:
		*value = session->packets_lost;
		return 0;
	case TALLYTRACE_STAT_PACKETS_WITH_GAPS:
		*value = session->packets_with_gaps;
		return 0;
	case TALLYTRACE_STAT_BYTES_BUFFERED:
	case TALLYTRACE_STAT_EVENTS_LOST:
	case TALLYTRACE_STAT_STREAMS:
		*value = 0;
		for (struct tt_buffer *buffer = session->buffers; buffer; buffer = buffer->next)
			error = error ?: buffer_stat(buffer, stat, value);
		return error;
	}
	return tt_fail(-EINVAL, "no statistic has the number %d", (int)stat);
}

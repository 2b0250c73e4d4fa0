// SPDX-License-Identifier: MIT
/* Copies what an overwrite session's buffers hold to a new folder, while the writers go on. */
#include <fcntl.h>
#include <unistd.h>

#include "session.h"

/* A writer on another CPU may be in the middle of a packet's last record. */
#define UNFINISHED_WAIT_US 1000
#define UNFINISHED_WAITS   200

static int take_positions(struct tt_buffer *buffer)
{
	int error = tt_stream_check(tt_ioctl(buffer->stream.fd, LTTNG_FLUSH_EMPTY, NULL));

	if (error)
		return error;
	return tt_stream_positions(&buffer->stream, LTTNG_SNAPSHOT, &buffer->position,
				   &buffer->end);
}

/* Gives -ESTALE if the writer has overwritten the packet, or never finishes it. */
static int hold_at(const struct tt_stream *stream, unsigned long position)
{
	for (int waits = 0; waits < UNFINISHED_WAITS; waits++) {
		int error = tt_ioctl(stream->fd, LTTNG_GET_SUBBUF, &position);
		unsigned long consumed = 0, produced;

		if (error != -EAGAIN)
			return tt_stream_check(error);
		error = tt_stream_positions(stream, LTTNG_SAMPLE_POSITIONS, &consumed, &produced);
		if (error)
			return error;
		if ((long)(position - consumed) < 0)
			break;
		usleep(UNFINISHED_WAIT_US);
	}
	return -ESTALE;
}

static int copy_oldest(struct tt_buffer *buffer, struct tt_folder *folder)
{
	int error = hold_at(&buffer->stream, buffer->position);

	buffer->position += buffer->channel->packet_size;
	if (error == -ESTALE) {
		buffer->channel->session->packets_lost++;
		return 0;
	}
	return error ?: tt_buffer_copy_held(buffer, folder, LTTNG_PUT_SUBBUF);
}

/* The writers go on meanwhile, so the buffers take turns, each with the packet that goes next. */
static int copy_snapshot(struct tallytrace_session *session, struct tt_folder *folder)
{
	int error = 0;

	for (struct tt_buffer *buffer = session->buffers; buffer; buffer = buffer->next)
		error = error ?: take_positions(buffer);
	for (bool more = true; more && !error;) {
		more = false;
		for (struct tt_buffer *buffer = session->buffers; buffer; buffer = buffer->next) {
			if (error || (long)(buffer->end - buffer->position) <= 0)
				continue;
			error = copy_oldest(buffer, folder);
			more = true;
		}
	}
	return error ?: tt_folder_update_metadata(folder);
}

static int snapshot(struct tallytrace_session *session, int parent, const char *path, int flags)
{
	struct tt_folder *folder;
	int error;

	if (!session->overwrite)
		return tt_fail(-EINVAL, "only an overwrite session has snapshots");
	if (!session->started)
		return tt_fail(-EINVAL, "the session has not been started");
	session->snapshot_metadata_size = 0;
	for (struct tt_buffer *buffer = session->buffers; buffer; buffer = buffer->next)
		buffer->snapshot_size = 0;
	error = tt_session_open_buffers(session);
	error = error ?: tt_folder_create(parent, path, flags, session->root, session->fd, &folder);
	if (error)
		return error;
	error = copy_snapshot(session, folder);
	for (struct tt_buffer *buffer = session->buffers; buffer; buffer = buffer->next) {
		error = error ?: tt_folder_sync_file(folder, &buffer->file);
		buffer->snapshot_size = buffer->file.size;
		tt_file_reset(&buffer->file);
	}
	error = error ?: tt_folder_sync_file(folder, &folder->metadata);
	session->snapshot_metadata_size = folder->metadata.size;
	session->snapshot_bytes += folder->bytes;
	tt_folder_destroy(folder);
	return error;
}

int tallytrace_session_snapshot(struct tallytrace_session *session, const char *path)
{
	return snapshot(session, AT_FDCWD, path, 0);
}

int tallytrace_session_snapshot_at(struct tallytrace_session *session, int parent, const char *path)
{
	return snapshot(session, parent, path, O_NOFOLLOW);
}

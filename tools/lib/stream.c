// SPDX-License-Identifier: MIT
/* Maps a stream, and asks the module for its positions and its held packet. */
#include <sys/mman.h>
#include <unistd.h>

#include "stream.h"

int tt_stream_check(int error)
{
	if (error)
		tt_set_error_cause(-error, "cannot read the tracer's buffer");
	return error;
}

int tt_stream_init(struct tt_stream *stream, int root, int channel)
{
	int fd = tt_command(root, channel, LTTNG_STREAM, NULL, "cannot open a buffer"), error;

	if (fd < 0)
		return fd;
	*stream = (struct tt_stream){ .fd = fd };
	error = tt_stream_check(tt_ioctl(fd, LTTNG_MMAP_LEN, &stream->length));
	if (!error) {
		stream->mapping = mmap(NULL, stream->length, PROT_READ, MAP_PRIVATE, fd, 0);
		if (stream->mapping == MAP_FAILED)
			error = tt_fail_errno("cannot map a buffer of %lu bytes", stream->length);
	}
	if (error)
		close(fd);
	return error;
}

void tt_stream_deinit(struct tt_stream *stream)
{
	munmap((void *)stream->mapping, stream->length);
	close(stream->fd);
}

int tt_stream_held(const struct tt_stream *stream, struct tt_packet *packet)
{
	unsigned long offset = 0;
	int error = tt_ioctl(stream->fd, LTTNG_MMAP_READ_OFFSET, &offset);

	error = error ?: tt_ioctl(stream->fd, LTTNG_PADDED_SIZE, &packet->size);
	packet->bytes = stream->mapping + offset;
	return tt_stream_check(error);
}

int tt_stream_positions(const struct tt_stream *stream, unsigned long how, unsigned long *consumed,
			unsigned long *produced)
{
	int error = tt_ioctl(stream->fd, how, NULL);

	error = error ?: tt_ioctl(stream->fd, LTTNG_GET_CONSUMED, consumed);
	error = error ?: tt_ioctl(stream->fd, LTTNG_GET_PRODUCED, produced);
	return tt_stream_check(error);
}

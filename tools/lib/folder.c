// SPDX-License-Identifier: MIT
/* Writes the files of a CTF folder, and cuts them back to whole packets when a write fails. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "folder.h"

int tt_folder_open_file(const struct tt_folder *folder, struct tt_file *file)
{
	if (file->fd >= 0)
		return 0;
	file->fd = openat(folder->fd, file->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (file->fd < 0)
		return tt_fail_errno("cannot create %s/%s", folder->path, file->name);
	return 0;
}

int tt_folder_check_file(const struct tt_folder *folder, const struct tt_file *file)
{
	struct stat status = {};

	if (file->fd < 0)
		return 0;
	/* Network file systems give these two errors for a file that is gone. */
	if (fstat(file->fd, &status) && errno != ENOENT && errno != ESTALE)
		return tt_fail_errno("cannot write %s/%s", folder->path, file->name);
	if (!status.st_nlink)
		return tt_fail(-ENOENT, "%s/%s was removed", folder->path, file->name);
	if (status.st_size < file->size)
		return tt_fail(-ESTALE, "%s/%s was shortened by another program", folder->path,
			       file->name);
	return 0;
}

static int cut_back(struct tt_folder *folder, struct tt_file *file, off_t size, int error)
{
	folder->bytes -= file->size - size;
	file->size = size;
	if (file->fd >= 0 && ftruncate(file->fd, size))
		tt_set_error("%s, and it ends in a part of a packet", tallytrace_error());
	return error;
}

/* A packet only grows, so a write that failed has changed nothing of its preview but the header. */
static int restore_preview(struct tt_folder *folder, struct tt_file *file, int error)
{
	const ssize_t length = TT_PLAIN_HEADER_SIZE;
	off_t size = (off_t)(file->preview.packet_bits / 8);

	if (size && !ftruncate(file->fd, file->size + size) &&
	    pwrite(file->fd, &file->preview, length, file->size) == length)
		return error;
	file->preview.packet_bits = 0;
	return cut_back(folder, file, file->size, error);
}

/* One call usually writes all of it, so a kill is unlikely to leave half a packet. */
static int write_packet(struct tt_folder *folder, struct tt_file *file, struct iovec parts[2])
{
	int error = tt_folder_open_file(folder, file) ?: tt_folder_check_file(folder, file);

	for (off_t at = file->size; !error && (parts[0].iov_len || parts[1].iov_len);) {
		ssize_t length = TEMP_FAILURE_RETRY(pwritev(file->fd, parts, 2, at));

		if (length <= 0) {
			error = tt_fail_errno("cannot write %s/%s", folder->path, file->name);
			return restore_preview(folder, file, error);
		}
		at += length;
		for (struct iovec *part = parts; part < parts + 2; part++) {
			size_t done = MIN((size_t)length, part->iov_len);

			part->iov_base = (char *)part->iov_base + done;
			part->iov_len -= done;
			length -= (ssize_t)done;
		}
	}
	return error;
}

int tt_folder_append(struct tt_folder *folder, struct tt_file *file, const struct tt_packet *packet)
{
	struct iovec parts[2] = { { (void *)packet->bytes, packet->size } };
	int error = write_packet(folder, file, parts);

	if (error)
		return error;
	file->size += (off_t)packet->size;
	file->preview.packet_bits = 0;
	folder->bytes += packet->size;
	return 0;
}

int tt_folder_preview(struct tt_folder *folder, struct tt_file *file,
		      const struct tallytrace_packet *header, const char *packet)
{
	struct iovec parts[2] = {
		{ (void *)header, TT_PLAIN_HEADER_SIZE },
		{ (void *)(packet + TT_PLAIN_HEADER_SIZE),
		  header->packet_bits / 8 - TT_PLAIN_HEADER_SIZE },
	};
	int error = write_packet(folder, file, parts);

	if (!error)
		file->preview = *header;
	return error;
}

/* Closing a copy flushes as closing the file would, and does not wait for a local disk. */
int tt_folder_sync_file(const struct tt_folder *folder, const struct tt_file *file)
{
	int copy = file->fd < 0 ? -1 : fcntl(file->fd, F_DUPFD_CLOEXEC, 0);

	if (copy >= 0 && close(copy))
		return tt_fail_errno("cannot write %s/%s", folder->path, file->name);
	return tt_folder_check_file(folder, file);
}

void tt_file_reset(struct tt_file *file)
{
	tt_close(file->fd);
	file->fd = -1;
	file->size = 0;
}

/* Readers take CTF 2 only as bare text, without the packets' headers and padding. */
static struct tt_packet metadata_to_write(struct tt_packet packet)
{
	const struct tallytrace_metadata_packet *header = (const void *)packet.bytes;

	if (header->major < 2)
		return packet;
	return (struct tt_packet){ packet.bytes + sizeof(*header),
				   header->content_bits / 8 - sizeof(*header) };
}

/* The module adds whole declarations, so the text parses where the stream runs dry. */
int tt_folder_update_metadata(struct tt_folder *folder)
{
	const struct tt_stream *stream = &folder->metadata_stream;
	off_t whole = folder->metadata.size;

	for (;;) {
		int error = tt_ioctl(stream->fd, LTTNG_GET_NEXT, NULL);
		struct tt_packet packet;

		if (error == -EAGAIN || error == -ENODATA)
			return 0;
		error = tt_stream_check(error) ?: tt_stream_held(stream, &packet);
		if (!error)
			packet = metadata_to_write(packet);
		error = error ?: tt_folder_append(folder, &folder->metadata, &packet);
		error = error ?: tt_stream_check(tt_ioctl(stream->fd, LTTNG_PUT_NEXT, NULL));
		if (error)
			return cut_back(folder, &folder->metadata, whole, error);
	}
}

static int open_metadata_stream(struct tt_folder *folder, int root, int session)
{
	const struct lttng_abi_channel channel = {
		.subbuf_size = getpagesize(),
		.subbuf_count = 2,
		.output = LTTNG_OUTPUT_MMAP,
	};
	int fd = tt_command(root, session, LTTNG_METADATA, &channel, "cannot read the metadata");
	int error = fd < 0 ? fd : tt_stream_init(&folder->metadata_stream, root, fd);

	if (error)
		tt_close(fd);
	else
		folder->metadata_channel = fd;
	return error;
}

static int open_folder(struct tt_folder *folder, int flags)
{
	int error;

	folder->is_new = !mkdirat(folder->parent, folder->path, 0777);
	if (!folder->is_new && errno != EEXIST)
		return tt_fail_errno("cannot create %s", folder->path);
	folder->fd = openat(folder->parent, folder->path,
			    O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);
	if (folder->fd < 0)
		return tt_fail_errno("cannot open %s", folder->path);
	error = tt_folder_open_file(folder, &folder->metadata);
	return error == -EEXIST ? tt_fail(error, "%s already holds a trace", folder->path) : error;
}

int tt_folder_create(int parent, const char *path, int flags, int root, int session,
		     struct tt_folder **result)
{
	struct tt_folder *folder = malloc(sizeof(*folder));
	int error;

	if (!folder)
		return tt_no_memory();
	*folder = (struct tt_folder){
		.path = strdup(path),
		.parent = parent,
		.fd = -1,
		.metadata_channel = -1,
		.metadata = { .fd = -1, .name = "metadata" },
	};
	error = folder->path ? open_metadata_stream(folder, root, session) : tt_no_memory();
	error = error ?: open_folder(folder, flags);
	if (error)
		tt_folder_destroy(folder);
	else
		*result = folder;
	return error;
}

void tt_folder_destroy(struct tt_folder *folder)
{
	if (!folder)
		return;
	if (!folder->bytes && folder->metadata.fd >= 0)
		unlinkat(folder->fd, folder->metadata.name, 0);
	if (!folder->bytes && folder->is_new)
		unlinkat(folder->parent, folder->path, AT_REMOVEDIR);
	if (folder->metadata_channel >= 0) {
		tt_stream_deinit(&folder->metadata_stream);
		close(folder->metadata_channel);
	}
	tt_close(folder->metadata.fd);
	tt_close(folder->fd);
	free(folder->path);
	free(folder);
}

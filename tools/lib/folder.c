// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "folder.h"

static int create_file(const struct tt_folder *folder, struct tt_file *file)
{
	file->fd = openat(folder->fd, file->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (file->fd < 0)
		return tt_fail_errno("cannot create %s/%s", folder->path, file->name);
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

int tt_folder_append(struct tt_folder *folder, struct tt_file *file, const struct tt_packet *packet)
{
	int error = file->fd < 0 ? create_file(folder, file) : 0;

	if (error)
		return error;
	for (size_t done = 0; done < packet->size;) {
		ssize_t length = TEMP_FAILURE_RETRY(pwrite(file->fd, packet->bytes + done,
							   packet->size - done,
							   file->size + (off_t)done));

		if (length <= 0) {
			error = tt_fail_errno("cannot write %s/%s", folder->path, file->name);
			return cut_back(folder, file, file->size, error);
		}
		done += length;
	}
	file->size += (off_t)packet->size;
	folder->bytes += packet->size;
	return 0;
}

/* Closing a copy flushes as closing the file would, and does not wait for a local disk. */
int tt_folder_sync_file(const struct tt_folder *folder, const struct tt_file *file)
{
	int copy = file->fd < 0 ? -1 : fcntl(file->fd, F_DUPFD_CLOEXEC, 0);

	if (copy >= 0 && close(copy))
		return tt_fail_errno("cannot write %s/%s", folder->path, file->name);
	return 0;
}

void tt_file_reset(struct tt_file *file)
{
	tt_close(file->fd);
	file->fd = -1;
	file->size = 0;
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

static int open_folder(struct tt_folder *folder)
{
	int error;

	folder->is_new = !mkdir(folder->path, 0777);
	if (!folder->is_new && errno != EEXIST)
		return tt_fail_errno("cannot create %s", folder->path);
	folder->fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder->fd < 0)
		return tt_fail_errno("cannot open %s", folder->path);
	error = create_file(folder, &folder->metadata);
	return error == -EEXIST ? tt_fail(error, "%s already holds a trace", folder->path) : error;
}

int tt_folder_create(const char *path, int root, int session, struct tt_folder **result)
{
	struct tt_folder *folder = malloc(sizeof(*folder));
	int error;

	if (!folder)
		return tt_no_memory();
	*folder = (struct tt_folder){
		.path = strdup(path),
		.fd = -1,
		.metadata_channel = -1,
		.metadata = { .fd = -1, .name = "metadata" },
	};
	error = folder->path ? open_metadata_stream(folder, root, session) : tt_no_memory();
	error = error ?: open_folder(folder);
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
		rmdir(folder->path);
	if (folder->metadata_channel >= 0) {
		tt_stream_deinit(&folder->metadata_stream);
		close(folder->metadata_channel);
	}
	tt_close(folder->metadata.fd);
	tt_close(folder->fd);
	free(folder->path);
	free(folder);
}

// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <glib.h>

#include "trace/packet.h"
#include "trace/salvage.h"
#include "util/message.h"
#include "util/scratch.h"

#define INDEX_FOLDER "index"
#define INDEX_MAGIC  0xC1F1DCC1

/* LTTng's index of a stream, version 1.0, has a header and then one of these for each packet. */
struct index_entry {
	uint64_t offset, packet_bits, content_bits, begin, end, events_discarded, stream_id;
};

struct extent {
	off_t whole; /* the bytes of the complete packets */
	off_t part; /* those of a last one that the end of the file cuts */
};

static struct extent inspect(int fd, off_t size)
{
	struct extent extent = {};
	struct packet packet;

	while (packet_read(fd, extent.whole, &packet)) {
		off_t left = size - extent.whole;

		if (packet.packet_bits / 8 > (uint64_t)left) {
			extent.part = left > PACKET_HEADER_MAX ? left : 0;
			break;
		}
		extent.whole += (off_t)(packet.packet_bits / 8);
	}
	return extent;
}

static const char *add_path(struct salvage *salvage, char *path)
{
	g_ptr_array_add(salvage->files, path);
	scratch_add(path);
	return path;
}

/*
 * Lists the packets that begin before @usable. libbabeltrace2 looks no further at a file whose
 * index adds up to its @size, so the last packet is said to reach that far.
 */
static bool write_index(struct salvage *salvage, const char *name, int fd, off_t usable, off_t size)
{
	const uint32_t header[] = { htobe32(INDEX_MAGIC), htobe32(1), 0,
				    htobe32(sizeof(struct index_entry)) };
	FILE *file = fopen(add_path(salvage, g_strdup_printf("%s/" INDEX_FOLDER "/%s.idx",
							     salvage->folder, name)),
			   "wxe");
	bool good = file && fwrite(header, sizeof(header), 1, file) == 1;
	struct packet packet;

	for (off_t at = 0; good && at < usable && packet_read(fd, at, &packet);) {
		bool last = packet.packet_bits / 8 >= (uint64_t)(usable - at);
		uint64_t bits = last ? 8 * (uint64_t)(size - at) : packet.packet_bits;
		struct index_entry entry = {
			.offset = htobe64(at),
			.packet_bits = htobe64(bits),
			.content_bits = htobe64(packet.content_bits),
			.begin = htobe64(packet.begin),
			.end = htobe64(packet.end < packet.begin ? packet.begin : packet.end),
			.stream_id = htobe64(packet.stream_id)
		};

		good = fwrite(&entry, sizeof(entry), 1, file) == 1;
		at += (off_t)(bits / 8);
	}
	return file && !fclose(file) && good;
}

static bool write_text(const char *path, const char *text)
{
	FILE *file = fopen(path, "wxe");
	bool good = file && fputs(text, file) != EOF;

	return file && !fclose(file) && good;
}

static bool add_file(struct salvage *salvage, const char *original, const char *name,
		     GPtrArray *notes)
{
	struct extent extent;
	struct stat status;
	const char *path;
	bool good;
	int fd;

	if (name[0] == '.' || stat(original, &status) || !S_ISREG(status.st_mode))
		return true;
	fd = open(original, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	path = add_path(salvage, g_build_filename(salvage->folder, name, NULL));
	extent = inspect(fd, status.st_size);
	if (!strcmp(name, "metadata") && salvage->metadata) {
		add_note(
			notes,
			"The file metadata is truncated or damaged. Each stream was read up to its first event that is not described in what is left.");
		good = write_text(path, salvage->metadata);
	} else if (!strcmp(name, "metadata") || extent.whole == status.st_size) {
		good = !symlink(original, path);
	} else if (!extent.whole && !extent.part && !stream_name_cpu(name)) {
		add_note(notes, "The file %s is no part of a trace, and was left out.", name);
		salvage->has_strays = true;
		good = true;
	} else {
		off_t usable = extent.whole + (salvage->whole_packets ? 0 : extent.part);

		if (extent.part)
			add_note(
				notes,
				"The file %s is truncated: it ends inside a packet, at byte %jd. %s",
				name, (intmax_t)status.st_size,
				salvage->whole_packets ? "That packet was left out." :
							 "What is left of it was read.");
		else
			add_note(
				notes,
				"The file %s is truncated or damaged: there is no packet at byte %jd of %jd. The rest of it was left out.",
				name, (intmax_t)extent.whole, (intmax_t)status.st_size);
		salvage->damaged = true;
		salvage->lacks_stream |= !usable;
		g_ptr_array_add(salvage->cut, g_strdup(name));
		good = !usable || (!symlink(original, path) &&
				   write_index(salvage, name, fd, usable, status.st_size));
	}
	close(fd);
	return good;
}

static bool add_files(struct salvage *salvage, const char *folder, GPtrArray *notes)
{
	char *absolute = realpath(folder, NULL);
	struct dirent **entries;
	int count = absolute ? scandir(absolute, &entries, NULL, versionsort) : -1;
	bool good = count >= 0;

	for (int i = 0; i < count; i++) {
		char *original = g_build_filename(absolute, entries[i]->d_name, NULL);

		if (good && !add_file(salvage, original, entries[i]->d_name, notes)) {
			complain("cannot make a repaired copy of %s in %s: %s", original,
				 salvage->folder, strerror(errno));
			good = false;
		}
		free(original);
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
	free(absolute);
	return good;
}

bool salvage_make(struct salvage *salvage, const char *folder, const char *metadata,
		  GPtrArray *notes)
{
	char *parent = realpath(getenv("TMPDIR") ?: "/tmp", NULL);
	char *path = g_strdup_printf("%s/tallytrace-XXXXXX", parent ?: "/tmp");

	free(parent);
	if (!mkdtemp(path)) {
		complain("cannot make %s for a repaired copy of the trace: %s", path,
			 strerror(errno));
		free(path);
		return false;
	}
	salvage->folder = path;
	scratch_add(path);
	/* The result is not checked here, because writing the first index fails if this did. */
	mkdir(add_path(salvage, g_strdup_printf("%s/" INDEX_FOLDER, path)), 0700);
	salvage->metadata = metadata;
	salvage->damaged = metadata;
	if (add_files(salvage, folder, notes) && (salvage->damaged || salvage->has_strays))
		return true;
	salvage_undo(salvage);
	return false;
}

void salvage_undo(struct salvage *salvage)
{
	for (size_t i = salvage->files->len; i-- > 0;)
		scratch_drop(salvage->files->pdata[i], false);
	if (salvage->folder)
		scratch_drop(salvage->folder, false);
	g_ptr_array_set_size(salvage->cut, 0);
	g_ptr_array_set_size(salvage->files, 0);
	free(salvage->folder);
	salvage->folder = NULL;
}

void salvage_init(struct salvage *salvage)
{
	*salvage = (struct salvage){ .files = g_ptr_array_new_with_free_func(free),
				     .cut = g_ptr_array_new_with_free_func(free) };
}

void salvage_clear(struct salvage *salvage)
{
	salvage_undo(salvage);
	g_ptr_array_unref(salvage->cut);
	g_ptr_array_unref(salvage->files);
}

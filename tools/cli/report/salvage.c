// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "salvage.h"
#include "scratch.h"

#define PACKET_MAGIC	  0xC1FC1FC1
#define PACKET_HEADER_MAX 92

/* The start of a packet, as both Tallytrace and lttng-modules lay it out. */
struct packet_header {
	uint32_t magic;
	uint8_t uuid[16];
	uint32_t stream_id;
	uint64_t stream_instance_id;
	uint64_t begin, end;
	uint64_t content_bits, packet_bits;
	uint64_t sequence;
};

struct remains {
	off_t whole; /* the bytes of the complete packets */
	off_t part; /* those of a last one that the end of the file cuts */
};

static bool read_header(int fd, off_t offset, struct packet_header *header)
{
	return pread(fd, header, sizeof(*header), offset) == sizeof(*header) &&
	       header->magic == PACKET_MAGIC && header->packet_bits % 8 == 0 &&
	       header->content_bits >= 8 * sizeof(*header) &&
	       header->content_bits <= header->packet_bits;
}

bool stream_starts_late(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct packet_header header;
	bool late;

	if (fd < 0)
		return false;
	late = read_header(fd, 0, &header) && header.sequence;
	close(fd);
	return late;
}

static struct remains inspect(int fd, off_t size)
{
	struct remains remains = {};
	struct packet_header header;

	while (read_header(fd, remains.whole, &header)) {
		off_t left = size - remains.whole;

		if (header.packet_bits / 8 > (uint64_t)left) {
			remains.part = left > PACKET_HEADER_MAX ? left : 0;
			break;
		}
		remains.whole += (off_t)(header.packet_bits / 8);
	}
	return remains;
}

/* The cut packet is declared to end with the file, so that its whole events can be read. */
static bool copy_remains(int from, const char *path, struct remains remains)
{
	int to = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	off_t size = remains.whole + remains.part;
	struct packet_header header;
	bool good = to >= 0;
	off_t done = 0;

	while (good && done < size)
		good = sendfile(to, from, &done, size - done) > 0;
	if (good && remains.part && read_header(from, remains.whole, &header)) {
		header.packet_bits = 8 * (uint64_t)remains.part;
		if (header.content_bits > header.packet_bits)
			header.content_bits = header.packet_bits;
		good = pwrite(to, &header, sizeof(header), remains.whole) == sizeof(header);
	}
	return to >= 0 && !close(to) && good;
}

static bool write_text(const char *path, const char *text)
{
	FILE *file = fopen(path, "wxe");
	bool good = file && fputs(text, file) != EOF;

	return file && !fclose(file) && good;
}

/* Both tracers end it with a CPU's number. */
static bool is_stream_name(const char *name)
{
	const char *last = strrchr(name, '_');

	return last && last[1] && !last[1 + strspn(last + 1, "0123456789")];
}

static bool add_file(struct salvage *salvage, const char *original, const char *name,
		     struct list *notes)
{
	struct remains remains;
	struct stat status;
	char *path;
	bool good;
	int fd;

	if (name[0] == '.' || stat(original, &status) || !S_ISREG(status.st_mode))
		return true;
	fd = open(original, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	path = format_text("%s/%s", salvage->folder, name);
	list_add(&salvage->files, path);
	scratch_add(path);
	remains = inspect(fd, status.st_size);
	if (!strcmp(name, "metadata") && salvage->metadata) {
		add_note(
			notes,
			"The file metadata is truncated or damaged. Each stream was read up to its first event that is not described in what is left.");
		good = write_text(path, salvage->metadata);
	} else if (!strcmp(name, "metadata") || remains.whole == status.st_size) {
		good = !symlink(original, path);
	} else if (!remains.whole && !remains.part && !is_stream_name(name)) {
		add_note(notes, "The file %s is no part of a trace, and was left out.", name);
		salvage->has_strays = true;
		good = true;
	} else {
		if (remains.part)
			add_note(
				notes,
				"The file %s is truncated: it ends inside a packet, at byte %jd. What is left of it was read.",
				name, (intmax_t)status.st_size);
		else
			add_note(
				notes,
				"The file %s is truncated or damaged: there is no packet at byte %jd of %jd. The rest of it was left out.",
				name, (intmax_t)remains.whole, (intmax_t)status.st_size);
		salvage->damaged = true;
		list_add(&salvage->cut, path);
		good = copy_remains(fd, path, remains);
	}
	close(fd);
	return good;
}

static bool add_files(struct salvage *salvage, const char *folder, struct list *notes)
{
	char *absolute = realpath(folder, NULL);
	struct dirent **entries;
	int count = absolute ? scandir(absolute, &entries, NULL, versionsort) : -1;
	bool good = count >= 0;

	for (int i = 0; i < count; i++) {
		char *original = format_text("%s/%s", absolute, entries[i]->d_name);

		if (good && !add_file(salvage, original, entries[i]->d_name, notes)) {
			complain("cannot copy %s to %s: %s", original, salvage->folder,
				 strerror(errno));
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
		  struct list *notes)
{
	char *parent = realpath(getenv("TMPDIR") ?: "/tmp", NULL);
	char *path = format_text("%s/tallytrace-XXXXXX", parent ?: "/tmp");

	free(parent);
	if (!mkdtemp(path)) {
		complain("cannot make %s for a repaired copy: %s", path, strerror(errno));
		free(path);
		return false;
	}
	salvage->folder = path;
	scratch_add(path);
	salvage->metadata = metadata;
	salvage->damaged = metadata;
	if (add_files(salvage, folder, notes) && (salvage->damaged || salvage->has_strays))
		return true;
	salvage_clear(salvage);
	return false;
}

bool salvage_is_cut(const struct salvage *salvage, const char *path)
{
	for (size_t i = 0; i < salvage->cut.count; i++) {
		if (!strcmp(salvage->cut.items[i], path))
			return true;
	}
	return false;
}

void salvage_clear(struct salvage *salvage)
{
	for (size_t i = 0; i < salvage->files.count; i++)
		scratch_drop(salvage->files.items[i], false);
	if (salvage->folder)
		scratch_drop(salvage->folder, false);
	list_clear(&salvage->cut, NULL);
	list_clear(&salvage->files, free);
	free(salvage->folder);
	salvage->folder = NULL;
}

// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "sidecar/mapped-file.h"

#define VDSO_MAX ((uint64_t)1 << 20)

enum route {
	/* This reaches even a deleted file, but needs privilege, and a mapping that is still there. */
	BY_MAPPING,
	BY_ROOT,
	/* A short-lived process is gone by now, but its parent is likely in the same container. */
	BY_PARENTS_ROOT,
	BY_PATH,
	ROUTES
};

static int open_by(const struct found_mapping *mapping, enum route route)
{
	g_autofree char *path = NULL;

	if (route == BY_MAPPING)
		path = g_strdup_printf("/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64,
				       mapping->entry, mapping->start,
				       mapping->start + mapping->length);
	else if (route != BY_PATH)
		path = g_strdup_printf("/proc/%" PRIu32 "/root%s",
				       route == BY_ROOT ? mapping->entry : mapping->parent_entry,
				       mapping->path);
	return open_regular(path ?: mapping->path);
}

/* The file is read and not mapped, since a mapped file that somebody truncates raises SIGBUS. */
static void read_id(int fd, const struct stat *status, char id[BUILD_ID_TEXT_SIZE])
{
	Elf *elf = elf_open_fd(fd, ELF_C_READ);

	build_id_of(elf, id);
	if (elf && !is_build_id(id))
		file_id_of(status, id);
	elf_end(elf);
}

static bool is_file(const struct found_mapping *mapping)
{
	return mapping->path[0] == '/' && mapping->path[1] != '/';
}

void mapped_file_identify(struct found_mapping *mapping)
{
	GBytes *vdso = strcmp(mapping->path, VDSO_PATH) ? NULL : mapped_vdso(mapping);
	Elf *elf = vdso ? elf_memory((char *)g_bytes_get_data(vdso, NULL), g_bytes_get_size(vdso)) :
			  NULL;
	bool found = false;

	build_id_of(elf, mapping->id);
	elf_end(elf);
	for (enum route route = 0; !found && is_file(mapping) && route < ROUTES; route++) {
		int fd = open_by(mapping, route);
		struct stat status;

		if (fd < 0)
			continue;
		/* overlayfs may put the number of a layer in an inode number's high bits. */
		found = !fstat(fd, &status) && (uint32_t)status.st_ino == (uint32_t)mapping->inode;
		if (found)
			read_id(fd, &status, mapping->id);
		close(fd);
	}
}

int mapped_file_open(const struct found_mapping *mapping)
{
	for (enum route route = 0; is_file(mapping) && route < ROUTES; route++) {
		int fd = open_by(mapping, route);
		char id[BUILD_ID_TEXT_SIZE] = "";
		struct stat status;

		if (fd < 0)
			continue;
		if (!fstat(fd, &status))
			read_id(fd, &status, id);
		if (!strcmp(id, mapping->id))
			return fd;
		close(fd);
	}
	return -1;
}

GStrv mapped_file_roots(const struct found_mapping *mapping)
{
	GStrv roots = g_new0(char *, 4);

	roots[0] = g_strdup_printf("/proc/%" PRIu32 "/root", mapping->entry);
	roots[1] = g_strdup_printf("/proc/%" PRIu32 "/root", mapping->parent_entry);
	roots[2] = g_strdup("");
	return roots;
}

static GBytes *own_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number. */
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	return header ? g_bytes_new(header, header->e_shoff +
						    (size_t)header->e_shnum * header->e_shentsize) :
			NULL;
}

static GBytes *vdso_of_process(const struct found_mapping *mapping)
{
	g_autofree char *path = g_strdup_printf("/proc/%" PRIu32 "/mem", mapping->entry);
	size_t size = MIN(mapping->length, VDSO_MAX);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char *image;
	bool good;

	if (fd < 0)
		return NULL;
	image = g_malloc(size);
	good = pread(fd, image, size, (off_t)mapping->start) == (ssize_t)size && size > EI_CLASS &&
	       !memcmp(image, ELFMAG, SELFMAG) && image[EI_CLASS] == ELFCLASS32;
	close(fd);
	if (good)
		return g_bytes_new_take(image, size);
	free(image);
	return NULL;
}

/* All 64-bit processes have the vDSO that we have, and all 32-bit ones have one other. */
GBytes *mapped_vdso(const struct found_mapping *mapping)
{
	static GBytes *images[2];
	bool is_32 = mapping->start <= UINT32_MAX;

	elf_version(EV_CURRENT);
	if (!images[is_32])
		images[is_32] = is_32 ? vdso_of_process(mapping) : own_vdso();
	return images[is_32];
}

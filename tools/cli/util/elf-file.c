// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include <elfutils/libdwelf.h>

#include "util/elf-file.h"

Elf *elf_open(const char *path)
{
	struct stat status;
	Elf *elf;
	int fd;

	/*
	 * Open only a regular file: the path may come from a trace, and opening a device or a FIFO
	 * has effects.
	 */
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return NULL;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf && (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD))) {
		elf_end(elf);
		elf = NULL;
	}
	close(fd);
	return elf;
}

void build_id_format(const uint8_t *id, size_t size, char text[BUILD_ID_TEXT_SIZE])
{
	snprintf(text, BUILD_ID_TEXT_SIZE, "-");
	for (size_t i = 0; i < size && i < BUILD_ID_MAX; i++)
		snprintf(text + 2 * i, 3, "%02x", id[i]);
}

void build_id_of(Elf *elf, char text[BUILD_ID_TEXT_SIZE])
{
	const void *id = NULL;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &id) : 0;

	build_id_format(id, size > 0 ? (size_t)size : 0, text);
}

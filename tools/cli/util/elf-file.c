// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <elfutils/libdwelf.h>
#include <glib.h>

#include "util/elf-file.h"

int open_regular(const char *path)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

Elf *elf_open_fd(int fd, Elf_Cmd how)
{
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = fd < 0 ? NULL : elf_begin(fd, how, NULL);
	if (elf_kind(elf) == ELF_K_ELF)
		return elf;
	elf_end(elf);
	return NULL;
}

Elf *elf_open(const char *path)
{
	int fd = open_regular(path);
	Elf *elf = elf_open_fd(fd, ELF_C_READ_MMAP);

	if (elf && elf_cntl(elf, ELF_C_FDREAD))
		g_clear_pointer(&elf, elf_end);
	if (fd >= 0)
		close(fd);
	return elf;
}

const char *elf_section_name(Elf *elf, const GElf_Shdr *header)
{
	size_t names;

	return elf_getshdrstrndx(elf, &names) ? "" : elf_strptr(elf, names, header->sh_name) ?: "";
}

Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;

	while (elf && (section = elf_nextscn(elf, section))) {
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    !strcmp(elf_section_name(elf, header), name))
			return section;
	}
	return NULL;
}

bool elf_has_section(Elf *elf, const char *name)
{
	GElf_Shdr header;

	return elf_find_section(elf, name, &header);
}

bool elf_has_dwarf(Elf *elf)
{
	return elf_has_section(elf, ".debug_info") || elf_has_section(elf, ".zdebug_info");
}

int elf_machine(Elf *elf)
{
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) ? header.e_machine : EM_NONE;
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

bool elf_has_build_id(Elf *elf, const char *id)
{
	char found[BUILD_ID_TEXT_SIZE];

	build_id_of(elf, found);
	return !strcmp(found, id);
}

void file_id_of(const struct stat *status, char text[BUILD_ID_TEXT_SIZE])
{
	snprintf(text, BUILD_ID_TEXT_SIZE, "-%x.%x.%x.%x", (uint32_t)status->st_size,
		 (uint32_t)status->st_mtim.tv_sec, (uint32_t)status->st_mtim.tv_nsec,
		 (uint32_t)status->st_ino);
}

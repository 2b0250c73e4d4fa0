/* SPDX-License-Identifier: MIT */
/* ELF files and their build ids. */
#ifndef TALLYTRACE_UTIL_ELF_FILE_H
#define TALLYTRACE_UTIL_ELF_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include <gelf.h>

#define BUILD_ID_MAX	   20
#define BUILD_ID_TEXT_SIZE (2 * BUILD_ID_MAX + 1)

/*
 * Returns NULL unless @path is a regular ELF file. It holds no descriptor; free it with elf_end().
 */
Elf *elf_open(const char *path);
/* The same for an open file, which must stay open. @fd may be negative. */
Elf *elf_open_fd(int fd, Elf_Cmd how);
/*
 * Returns -1 unless @path is a regular file. The path may come from a trace or a traced program,
 * and opening a device or a FIFO has effects.
 */
int open_regular(const char *path);

const char *elf_section_name(Elf *elf, const GElf_Shdr *header);
/* These pass over a section whose contents were stripped. @elf may be NULL. */
Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header);
bool elf_has_section(Elf *elf, const char *name);
bool elf_has_dwarf(Elf *elf);
int elf_machine(Elf *elf);

/* Both write hexadecimal digits, or "-" if there is no id. @elf may be NULL. */
void build_id_format(const uint8_t *id, size_t size, char text[BUILD_ID_TEXT_SIZE]);
void build_id_of(Elf *elf, char text[BUILD_ID_TEXT_SIZE]);
bool elf_has_build_id(Elf *elf, const char *id);

/* Makes an id for a file that has no build id: "-", and then its size, time and inode. */
void file_id_of(const struct stat *status, char text[BUILD_ID_TEXT_SIZE]);

static inline bool is_build_id(const char *id)
{
	return id[0] != '-';
}

#endif

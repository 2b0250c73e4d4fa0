/* SPDX-License-Identifier: MIT */
/* ELF files and their build ids. */
/* checkpatch: ignore SPACING: it takes the type Elf for an operand */
#ifndef TALLYTRACE_UTIL_ELF_FILE_H
#define TALLYTRACE_UTIL_ELF_FILE_H

#include <stddef.h>
#include <stdint.h>

#include <libelf.h>

#define BUILD_ID_MAX	   20
#define BUILD_ID_TEXT_SIZE (2 * BUILD_ID_MAX + 1)

/*
 * Returns NULL unless @path is a regular ELF file. It holds no descriptor; free it with elf_end().
 */
Elf *elf_open(const char *path);

/* Both write hexadecimal digits, or "-" if there is no id. @elf may be NULL. */
void build_id_format(const uint8_t *id, size_t size, char text[BUILD_ID_TEXT_SIZE]);
void build_id_of(Elf *elf, char text[BUILD_ID_TEXT_SIZE]);

#endif

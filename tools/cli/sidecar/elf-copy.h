/* SPDX-License-Identifier: MIT */
/* Copies the parts of an ELF file that name its functions and unwind its stacks. */
#ifndef TALLYTRACE_SIDECAR_ELF_COPY_H
#define TALLYTRACE_SIDECAR_ELF_COPY_H

#include "util/elf-file.h"

/* Returns a bound on the bytes of the copy; 0 if the file has no sections to choose from. */
uint64_t elf_copy_size(Elf *elf, bool with_dwarf);
/* Returns false if it fails. */
bool elf_copy(Elf *elf, bool with_dwarf, int fd);

#endif

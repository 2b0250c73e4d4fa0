/* SPDX-License-Identifier: MIT */
/* The places where an ELF file has names for its code. Each call adds to a table. */
#ifndef TALLYTRACE_SYMBOLS_ELF_SYMBOLS_H
#define TALLYTRACE_SYMBOLS_ELF_SYMBOLS_H

#include "symbols/symbol-table.h"
#include "util/elf-file.h"

/* Reads the SHT_SYMTAB or SHT_DYNSYM. The names are the file's own, so it must stay open. */
void elf_read_symbols(struct symbol_table *table, Elf *elf, GElf_Word type);
/* Reads the compressed symbols in .gnu_debugdata. Returns false if there are none. */
bool elf_read_debugdata(struct symbol_table *table, Elf *elf);
/* Reads the table that Go's runtime uses for tracebacks. Returns false if there is none. */
bool elf_read_go_table(struct symbol_table *table, Elf *elf);

/* The next two need a sorted table, and leave it sorted. This one adds the stubs of the PLT. */
void elf_read_stubs(struct symbol_table *table, Elf *elf);
/* The vDSO is stripped, and a function that it exports may only jump to the one that works. */
void elf_name_jump_targets(struct symbol_table *table, Elf *elf);

#endif

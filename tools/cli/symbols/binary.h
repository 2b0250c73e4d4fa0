/* SPDX-License-Identifier: MIT */
/* A program or a library, with all the files that say something about its code. */
#ifndef TALLYTRACE_SYMBOLS_BINARY_H
#define TALLYTRACE_SYMBOLS_BINARY_H

#include <elfutils/libdw.h>

#include "symbols/symbol-table.h"
#include "util/elf-file.h"

/* Where to look, besides this machine's own folders. The texts may be NULL. */
struct search_path {
	const char *symfs;
	const char *side_folder; /* the trace's copies are there */
	bool may_download;
};

struct binary {
	const struct search_path *search;
	char *path, *id;
	Elf *elf; /* NULL if it was not found */
	bool saw_other_build; /* some file had its name, but not its id */
	bool is_stripped; /* only the functions that it exports have names */
	const char *download_problem; /* or NULL */
	struct symbol_table table;

	/* The rest is private. */
	GPtrArray *files; /* of Elf: all that were found, in the order of the search */
	GArray *segments; /* of GElf_Phdr: those that are loaded */
	Dwarf *dwarf, *shared_dwarf;
	Elf *shared_file;
	bool asked_server, looked_for_dwarf;
};

/*
 * Looks for the file that was at @path and has @id, which is "-" if any file there will do. It
 * always returns a binary. @search must last as long as that.
 */
struct binary *binary_open(const struct search_path *search, const char *path, const char *id);
/* The same for vmlinux. Its table is not sorted. */
struct binary *binary_open_kernel(const struct search_path *search, const char *release,
				  const char *id);
void binary_close(struct binary *binary);

/* These convert between offsets in the file and its addresses. They fail outside its segments. */
bool binary_address_of(const struct binary *binary, uint64_t offset, uint64_t *address);
bool binary_offset_of(const struct binary *binary, uint64_t address, uint64_t *offset);

/* Returns NULL if there is no debug information. */
Dwarf *binary_dwarf(struct binary *binary);

#endif

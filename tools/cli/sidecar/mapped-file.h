/* SPDX-License-Identifier: MIT */
/* Reaches the file behind a mapping, which may be deleted, replaced, or in a container. */
#ifndef TALLYTRACE_SIDECAR_MAPPED_FILE_H
#define TALLYTRACE_SIDECAR_MAPPED_FILE_H

#include <glib.h>

#include "util/elf-file.h"

#define VDSO_PATH "[vdso]"

struct found_mapping {
	uint32_t pid; /* in our PID namespace */
	uint32_t entry, parent_entry; /* the numbers in /proc of the process and its parent, or 0 */
	uint64_t start, length, offset, inode;
	char id[BUILD_ID_TEXT_SIZE];
	const char *path;
};

/* Sets the id of a mapping that the kernel gave none. It is "-" unless that is an ELF file. */
void mapped_file_identify(struct found_mapping *mapping);
/* Returns a descriptor of a file that has the mapping's id, or -1. */
int mapped_file_open(const struct found_mapping *mapping);
/*
 * Returns the folders to try as the process's root: its own, its parent's, and ours, which is "".
 * A process can end at any moment, so whatever fails in one is to be tried in the next.
 */
GStrv mapped_file_roots(const struct found_mapping *mapping);
/* Returns the image of a mapping of the vDSO, which lasts; or NULL. Only one thread may call it. */
GBytes *mapped_vdso(const struct found_mapping *mapping);

#endif

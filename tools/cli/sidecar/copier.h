/* SPDX-License-Identifier: MIT */
/*
 * Copies programs' symbols, and JIT compilers' maps, into the folder of side files. It works in a
 * thread of its own, so that a large file does not hold up the watch on mappings.
 */
#ifndef TALLYTRACE_SIDECAR_COPIER_H
#define TALLYTRACE_SIDECAR_COPIER_H

#include "sidecar/mapped-file.h"

/* All copies together have at most this many bytes, and this share of the disk's free space. */
#define COPIES_MAX	     ((uint64_t)256 << 20)
#define COPIES_DISK_SHARE    8
#define COPIES_IN_MEMORY_MAX ((uint64_t)64 << 20)
/* A file's lines are copied if they have at most this many bytes, and half the room stays free. */
#define COPIED_LINES_MAX ((uint64_t)16 << 20)

struct copier;

/*
 * With @on_demand, the copies stay in memory until copier_save(). The thread gets the caller's
 * signal mask. The calls below must come from one thread at a time.
 */
struct copier *copier_create(int folder, bool on_demand);
/* It does the copies that are waiting first. */
void copier_destroy(struct copier *copier);

/* Does nothing if that id is copied already. With @is_urgent, the file is opened at once. */
void copier_add_file(struct copier *copier, const struct found_mapping *mapping, bool is_urgent);
/* Takes @fd, the map of process @pid. It replaces an earlier copy. */
void copier_add_jit_map(struct copier *copier, int fd, uint32_t pid);

/* Waits for the copies, and calls @visit with the id of each file that has none, and the reason. */
void copier_finish(struct copier *copier, GHFunc visit, void *data);
/* Call it right after copier_finish(). What it cannot write is kept for the next time. */
int copier_save(struct copier *copier);

#endif

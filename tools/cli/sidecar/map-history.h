/* SPDX-License-Identifier: MIT */
/*
 * The mappings that a flight recording may need, in a bounded amount of memory: those of the
 * processes that run, and of those that ended last. Changes must come in the order of their times.
 */
#ifndef TALLYTRACE_SIDECAR_MAP_HISTORY_H
#define TALLYTRACE_SIDECAR_MAP_HISTORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

/* These count the bytes of the lines that would be printed. */
#define MAP_HISTORY_BYTES	((size_t)16 << 20)
#define MAP_HISTORY_ENDED_BYTES ((size_t)4 << 20)
/*
 * This bounds the processes that are not followed, which are printed only if a fork may have been
 * missed.
 */
#define MAP_HISTORY_OTHER_BYTES ((size_t)1 << 20)
/* This bounds the mappings of one process. Its anonymous ones are dropped first. */
#define MAP_HISTORY_MAPPINGS 4096

struct map_change {
	uint64_t time;
	uint32_t pid;
	uint64_t start, length;
	bool is_anonymous;
	const char *text; /* its line in the side file, from START on */
};

struct map_history;

/* The history follows process @root and its descendants, or with -1 all processes. */
struct map_history *map_history_create(pid_t root);
void map_history_destroy(struct map_history *history);

void map_history_map(struct map_history *history, const struct map_change *change);
void map_history_fork(struct map_history *history, uint64_t time, uint32_t pid, uint32_t parent);
void map_history_exec(struct map_history *history, uint64_t time, uint32_t pid);
void map_history_exit(struct map_history *history, uint32_t pid);
/* Notes that the kernel has dropped @count changes. */
void map_history_lose(struct map_history *history, uint64_t time, uint64_t count);

/*
 * Prints the lines that the side file lacks. Call map_history_mark_saved() once they are written.
 */
void map_history_print(const struct map_history *history, FILE *file);
void map_history_mark_saved(struct map_history *history);

#endif

/* SPDX-License-Identifier: MIT */
/*
 * Chooses the files to copy: those of the recorded processes that run. Any of them may be in a
 * stack, and the recorder does not read the trace to find out which are.
 */
#ifndef TALLYTRACE_SIDECAR_FILE_WATCH_H
#define TALLYTRACE_SIDECAR_FILE_WATCH_H

#include <sys/types.h>

#include "sidecar/copier.h"

struct file_watch;

/*
 * It follows process @root and its descendants, or with -1 all. With @will_exec, what @root has
 * mapped now is our own, and is not copied.
 */
struct file_watch *file_watch_create(struct copier *copier, pid_t root, bool will_exec);
void file_watch_destroy(struct file_watch *watch);

/* Returns the parent of a process that it has seen start, or 0. */
uint32_t file_watch_parent(const struct file_watch *watch, uint32_t pid);
/* @is_new is false for a mapping that was there before the recording. */
void file_watch_map(struct file_watch *watch, const struct found_mapping *mapping, bool is_new);
void file_watch_fork(struct file_watch *watch, uint32_t pid, uint32_t parent);
void file_watch_exit(struct file_watch *watch, uint32_t pid);
/* Copies the files of the processes that were asleep, and have run since. */
void file_watch_poll(struct file_watch *watch);
/* The same, and it copies the JIT maps of the processes that are still running. */
void file_watch_save(struct file_watch *watch);

#endif

/* SPDX-License-Identifier: MIT */
/* Writes the side file of mappings: those in /proc, then each that the kernel announces. */
#ifndef TALLYTRACE_MAP_WATCH_H
#define TALLYTRACE_MAP_WATCH_H

#include <stdio.h>
#include <sys/types.h>

struct map_watch;

/* Both return 0 or a negative errno. A watch that has started owns @file. */
int map_watch_start(FILE *file, pid_t pid, struct map_watch **watch);
int map_watch_stop(struct map_watch *watch);

#endif

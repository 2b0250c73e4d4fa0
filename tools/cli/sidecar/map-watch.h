/* SPDX-License-Identifier: MIT */
/* Writes the side file of mappings: those in /proc, then each that the kernel announces. */
#ifndef TALLYTRACE_SIDECAR_MAP_WATCH_H
#define TALLYTRACE_SIDECAR_MAP_WATCH_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

struct map_watch;

/*
 * All return 0 or a negative errno. A watch that has started owns @file. With @on_demand it keeps a
 * bounded history, and writes only in map_watch_save().
 */
int map_watch_start(FILE *file, pid_t pid, bool on_demand, struct map_watch **watch);
int map_watch_save(struct map_watch *watch);
int map_watch_stop(struct map_watch *watch);

#endif

/* SPDX-License-Identifier: MIT */
/* Writes the side file of mappings: those in /proc, then each that the kernel announces. */
#ifndef TALLYTRACE_SIDECAR_MAP_WATCH_H
#define TALLYTRACE_SIDECAR_MAP_WATCH_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include <glib.h>

struct map_watch;

struct map_watch_request {
	pid_t pid; /* whose present mappings are read; -1 for all */
	bool will_exec; /* it is our own child, and has yet to run its command */
	bool on_demand; /* keep a bounded history, and write only in map_watch_save() */
	bool copies; /* also store programs' symbols, and those of the kernel's new code */
};

/*
 * All return 0 or a negative errno. A watch that has started owns @file. Copies go to @folder.
 * @not_copied is called with the id of each file that has no copy, and the reason.
 */
int map_watch_start(FILE *file, int folder, const struct map_watch_request *request,
		    struct map_watch **watch);
int map_watch_save(struct map_watch *watch, GHFunc not_copied, void *data);
int map_watch_stop(struct map_watch *watch, GHFunc not_copied, void *data);

#endif

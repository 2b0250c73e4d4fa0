/* SPDX-License-Identifier: MIT */
/*
 * Writes the side files: what a report needs and the events do not hold. They are in the folder
 * SIDECAR_FOLDER, which CTF readers ignore. The trace that they serve is in the same parent folder
 * or up to two levels below it, so several snapshots can share one set.
 *
 * Calls return 0 or a negative errno, and print nothing. Each has written its part when it returns,
 * so a recorder that is killed leaves usable files. After a failure the handle stays good, and the
 * trace can be read without that part.
 */
#ifndef TALLYTRACE_SIDECAR_WRITER_H
#define TALLYTRACE_SIDECAR_WRITER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "sidecar/map-watch.h"

#define SIDECAR_FOLDER "tallytrace"

struct sidecar;

/* @trace_path is a folder that exists. */
int sidecar_create(const char *trace_path, struct sidecar **sidecar);

/*
 * Stores the executable mappings, with their build ids, that are there now, and all that any process
 * makes from now on. Call it once, before tracing starts. It starts threads, with all signals
 * blocked, and needs the right to open CPU-wide perf events.
 */
int sidecar_store_mappings(struct sidecar *sidecar, const struct map_watch_request *request);
/* Does nothing unless mappings are being stored. */
int sidecar_save_mappings(struct sidecar *sidecar);
/* Stores the last mappings, and gives the thread's first error. It may be called again. */
int sidecar_end_mappings(struct sidecar *sidecar);

/*
 * Stores the kernel's text symbols: a few megabytes, and seconds under emulation. Returns EACCES if
 * the kernel hides their addresses. Call it before tracing starts or after it stops.
 */
int sidecar_store_kernel_symbols(struct sidecar *sidecar);

/* The event called @event is a sample of @counter, such as "cycles:u". */
int sidecar_add_sampler(struct sidecar *sidecar, const char *event, const char *counter);

struct stored_probe {
	const char *event; /* without "_entry" or "_exit" */
	const char *function; /* as in the source */
	const char *path; /* NULL for the kernel */
	size_t places;
	bool returns;
};

int sidecar_add_probe(struct sidecar *sidecar, const struct stored_probe *probe);

/* Recording one event adds @per_event to the counter in @field, such as "perf_cpu_cycles". */
int sidecar_add_calibration(struct sidecar *sidecar, const char *field, double per_event);

/* A return probe adds these amounts to that counter, between a call's two events and around them. */
int sidecar_add_probe_cost(struct sidecar *sidecar, bool in_program, const char *field,
			   uint64_t inside, uint64_t outside);

/* The recording followed @pid and its children, so other threads' system calls are not in it. */
int sidecar_set_followed(struct sidecar *sidecar, pid_t pid);
/* It followed these too, which are in rising order. */
int sidecar_set_also_followed(struct sidecar *sidecar, const pid_t *pids, size_t count);

/*
 * The followed pid is a container's, and not the one in the events. With @all_calls, a reader can
 * still find the followed threads, as they are those that have system calls.
 */
int sidecar_set_pid_namespace(struct sidecar *sidecar, bool all_calls);

/* The mappings have the pids of this PID namespace, which is not the initial one. */
int sidecar_set_mappings_namespace(struct sidecar *sidecar, uint64_t inode);

/* @count online CPUs were not recorded. */
int sidecar_set_cpus_left_out(struct sidecar *sidecar, uint64_t count);

/* Returns the size that a side file has now, or 0 if it is missing. */
uint64_t sidecar_size(const struct sidecar *sidecar, const char *name);

/*
 * Stores a trace's manifest. The trace counts as cut short until that is done with @complete.
 * @snapshot is its folder's name, or NULL for the trace that holds the side files.
 */
int sidecar_store_manifest(struct sidecar *sidecar, const char *snapshot, const char *text,
			   bool complete);
/* Removes the side files of a snapshot that has been removed. */
void sidecar_forget_snapshot(struct sidecar *sidecar, const char *snapshot);

/* Frees the handle, after sidecar_end_mappings(), whose result it gives. NULL is allowed. */
int sidecar_close(struct sidecar *sidecar);

#endif

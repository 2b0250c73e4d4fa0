/* SPDX-License-Identifier: MIT */
/* Reads the side files that writer.h writes. A trace need not have any. */
#ifndef TALLYTRACE_SIDECAR_READER_H
#define TALLYTRACE_SIDECAR_READER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include <glib.h>

struct side_files {
	char *folder; /* NULL if there is none that we can use */
	struct json_object *info;
	int32_t followed; /* the process that was recorded, or 0 for the whole system */
	bool pid_namespace; /* @followed is not the number that the events have */
	bool all_calls; /* every system call was recorded; set only with @pid_namespace */
	uint64_t mappings_pid_ns; /* whose pids the mappings have; 0 for the kernel's own */
	bool cpus_left_out; /* by --cpu */
	bool unfinished;
	/* The least sizes that these files should have. The caller sets them from the manifest. */
	uint64_t mappings_size, kernel_symbols_size;
};

/* Files that cannot be used give a note, not an error. */
void side_files_read(struct side_files *side, const char *trace, GPtrArray *notes);
void side_files_clear(struct side_files *side);

/* Tells whether the recording began by following @pid. */
bool side_files_follow(const struct side_files *side, int32_t pid);

/* Opens a side file, or returns NULL if it is missing. */
FILE *side_files_open(const struct side_files *side, const char *name);
/* Returns the counter that a sampler's event counts, or else the event's own name. */
const char *side_files_sampler(const struct side_files *side, const char *event);

enum probe_role {
	ROLE_HIT, /* of a probe with no %return */
	ROLE_ENTRY,
	ROLE_EXIT
};

/* Its texts last as long as the side files. */
struct probe_event {
	const char *function; /* as in the source */
	const char *path; /* as it was given; NULL for the kernel */
	enum probe_role role;
};

/* Returns false unless tallytrace record has noted that @event is a probe's. */
bool side_files_probe(const struct side_files *side, const char *event, struct probe_event *probe);
/* Returns the names of all such events, even of those that never occurred. They are not copies. */
GPtrArray *side_files_probe_events(const struct side_files *side);

/* If the recorder ran in a PID namespace, the mappings go by the pids of that namespace. */
static inline bool side_files_in_namespace(const struct side_files *side)
{
	return side->mappings_pid_ns || side->pid_namespace;
}

#endif

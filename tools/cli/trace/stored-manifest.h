/* SPDX-License-Identifier: MIT */
/* Reads the manifest that the recorder left with a trace, and checks the trace's files against it. */
#ifndef TALLYTRACE_TRACE_STORED_MANIFEST_H
#define TALLYTRACE_TRACE_STORED_MANIFEST_H

#include <stdbool.h>
#include <stdint.h>

#include <glib.h>

struct stored_manifest {
	bool present; /* the trace has one that can be used */
	bool complete;
	bool differs; /* some file is not as it was written */
	bool lacks_stream; /* one that had packets is missing or empty */
	GPtrArray *shortened; /* the names of the files that have lost their ends */
	/* These side files should have at least this many bytes. */
	uint64_t mappings_size, kernel_symbols_size;
	char *options; /* the command line, quoted for a shell; or NULL */
	GHashTable *cgroups; /* from an id to a path; or NULL */
	struct {
		const char *subject; /* "call", "span" or "function" */
		char *name; /* NULL unless a condition fired this snapshot */
		int32_t tid;
		uint64_t time;
	} fired_by;
};

/* Returns the manifest's path, to be freed; or NULL. */
char *stored_manifest_find(const char *trace);
/* Whatever is amiss gives a note. A trace with no manifest gives none. */
void stored_manifest_read(struct stored_manifest *manifest, const char *trace, GPtrArray *notes);
void stored_manifest_clear(struct stored_manifest *manifest);

#endif

/* SPDX-License-Identifier: MIT */
/* From what --probe was given to the places that the module is to probe. */
#ifndef TALLYTRACE_RECORD_PROBE_H
#define TALLYTRACE_RECORD_PROBE_H

#include "record/plan.h"
#include "sidecar/writer.h"
#include "symbols/probe-sites.h"

struct probe {
	enum tallytrace_source source;
	char *event; /* with %return, the events are this and "_entry" or "_exit" */
	char *path; /* of the file; NULL for the kernel */
	char *what; /* as the library takes it */
	struct probe_sites found; /* in a file, the sites' addresses are offsets */
};

/* @place has no %return. Returns false after an error message. Clear @probe in either case. */
bool probe_resolve(struct probe *probe, const char *place, bool returns);
void probe_clear(struct probe *probe);

/*
 * Rewrites the rules of a plan's probes as the library takes them, NAME=PLACES, and stores what
 * their events mean. Returns false after an error message.
 */
bool probes_prepare(struct plan *plan, struct sidecar *sidecar);

#endif

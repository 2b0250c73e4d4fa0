/* SPDX-License-Identifier: MIT */
/* What a trace should hold, so that a reader can tell if it does; see docs/side-files.md. */
#ifndef TALLYTRACE_RECORD_MANIFEST_H
#define TALLYTRACE_RECORD_MANIFEST_H

#include <stdbool.h>

#include <tallytrace.h>

#include "record/trigger.h"
#include "sidecar/writer.h"

struct manifest {
	const char *snapshot; /* its folder's name, or NULL for a plain recording */
	bool complete;
	char *const *options; /* ends with NULL */
	const struct tallytrace_session *session; /* whose files are listed; NULL for none yet */
	const struct firing *fired_by; /* or NULL */
};

/* Returns 0 or a negative errno. */
int manifest_store(const struct manifest *manifest, struct sidecar *sidecar);

#endif

/* SPDX-License-Identifier: MIT */
/* A narrowing, as it applies to one trace. Only selection.c and narrowing.c look inside. */
#ifndef TALLYTRACE_ANALYSIS_SELECTION_H
#define TALLYTRACE_ANALYSIS_SELECTION_H

#include <stdint.h>

#include <glib.h>

#include "util/cpus.h"

/* It has the time from @from to @to, and the events from @from to @last. */
struct window {
	uint64_t from, to, last;
};

/* A member is NULL if its option was not given. */
struct selection {
	char *text;
	GArray *windows; /* in order, and apart */
	GByteArray *threads; /* by serial number: 1 for one that is chosen */
	GHashTable *cgroups; /* a set of ids */
	struct cpus *cpus;
};

#endif

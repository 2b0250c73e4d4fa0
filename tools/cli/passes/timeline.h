/* SPDX-License-Identifier: MIT */
/* The HTML page's timeline of CPUs and threads, with the critical paths of the worst instances. */
#ifndef TALLYTRACE_PASSES_TIMELINE_H
#define TALLYTRACE_PASSES_TIMELINE_H

#include <stdbool.h>

#include "analysis/analysis.h"
#include "table/table.h"

/*
 * Reads the trace a second time, since only the @first reading, with the report's passes, has told
 * which threads and instances matter. It drops that one's counts unless the document still needs
 * them. Returns false after an error message.
 */
bool add_timeline(struct document *document, struct analysis *first);

#endif

/* SPDX-License-Identifier: MIT */
/* What a report says before its tables: the trace, how it was recorded, and the notes. */
#ifndef TALLYTRACE_PASSES_ABOUT_H
#define TALLYTRACE_PASSES_ABOUT_H

#include "analysis/analysis.h"
#include "table/table.h"

void describe_trace(struct document *document, const struct analysis *analysis);

#endif

/* SPDX-License-Identifier: MIT */
/* The HTML page's flame graphs: one for each profile. */
#ifndef TALLYTRACE_PASSES_FLAMES_H
#define TALLYTRACE_PASSES_FLAMES_H

#include "analysis/analysis.h"
#include "table/table.h"

/* @analysis must have run the report's passes. */
void add_flames(struct document *document, const struct analysis *analysis);

#endif

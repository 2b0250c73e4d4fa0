/* SPDX-License-Identifier: MIT */
/* The charts of the HTML page: the top threads' counts, and each CPU's rate over time. */
#ifndef TALLYTRACE_PASSES_CHARTS_H
#define TALLYTRACE_PASSES_CHARTS_H

#include "analysis/pass.h"

extern const struct pass charts_pass;

/* Adds a chart for each metric of an analysis that ran this pass. */
void add_charts(struct document *document, const struct analysis *analysis);

#endif

/* SPDX-License-Identifier: MIT */
/* Keeps the costliest single calls, spans and interrupts. */
#ifndef TALLYTRACE_PASSES_WORST_H
#define TALLYTRACE_PASSES_WORST_H

#include <stddef.h>

#include <glib.h>

#include "analysis/analysis.h"

/*
 * Returns a new list of the slowest spans, and the costliest spans, functions and calls: at most
 * @each of each, and none twice. The instances belong to the analysis, which ran the report's passes.
 */
GPtrArray *instances_worth_a_look(const struct analysis *analysis, size_t each);

#endif

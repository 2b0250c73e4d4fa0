/* SPDX-License-Identifier: MIT */
/* Finds the call, span or interrupt that tallytrace explain is to show. */
#ifndef TALLYTRACE_PASSES_FIND_INSTANCE_H
#define TALLYTRACE_PASSES_FIND_INSTANCE_H

#include "analysis/analysis.h"
#include "table/table.h"

/*
 * Runs @analysis. @word is an instance's number or a name; with NULL, it looks for the call that
 * fired the snapshot, or else the worst call. Notes on the choice go to @document. The result belongs
 * to the analysis, and is NULL after an error message.
 */
struct instance *find_instance(struct analysis *analysis, const char *word,
			       struct document *document);

#endif

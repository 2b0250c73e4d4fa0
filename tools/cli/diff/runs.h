/* SPDX-License-Identifier: MIT */
/*
 * A run is a trace, or the JSON that report or stat has written. Either is read into a report's
 * document, which is all that the comparison sees.
 */
#ifndef TALLYTRACE_DIFF_RUNS_H
#define TALLYTRACE_DIFF_RUNS_H

#include <stdbool.h>

#include <glib.h>

#include "analysis/analysis.h"
#include "diff/comparison.h"

/* Adds to @paths each run that an operand stands for. Returns false after an error message. */
bool locate_runs(const char *operand, GPtrArray *paths);
/* Adds one of them to the comparison. Returns false after an error message. */
bool read_run(struct comparison *comparison, const char *path,
	      const struct analysis_options *options);

#endif

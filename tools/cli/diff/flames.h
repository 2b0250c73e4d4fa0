/* SPDX-License-Identifier: MIT */
/* Makes flame graphs of the difference between the profiles of two sets of runs. */
#ifndef TALLYTRACE_DIFF_FLAMES_H
#define TALLYTRACE_DIFF_FLAMES_H

#include <glib.h>

#include "diff/comparison.h"
#include "table/table.h"

/* Takes the figures of the present run's @flames into the comparison's. */
void compare_flames(struct comparison *comparison, const GPtrArray *flames);
/* Adds a graph for each profile that every run has. */
void add_flame_differences(struct document *document, const struct comparison *comparison);

#endif

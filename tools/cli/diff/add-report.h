/* SPDX-License-Identifier: MIT */
/* Takes the facts and the rows of one report into a comparison. */
#ifndef TALLYTRACE_DIFF_ADD_REPORT_H
#define TALLYTRACE_DIFF_ADD_REPORT_H

#include <stdbool.h>

#include "diff/comparison.h"
#include "table/table.h"

/* The runs come in order, those of BEFORE first. Returns false after an error message. */
bool add_report(struct comparison *comparison, struct document *report, const char *path);

#endif

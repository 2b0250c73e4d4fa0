/* SPDX-License-Identifier: MIT */
/* What the options of perf report mean to tallytrace report. */
#ifndef TALLYTRACE_CMD_PERF_REPORT_H
#define TALLYTRACE_CMD_PERF_REPORT_H

#include "util/next-option.h"

extern const struct perf_option perf_report_options[];

/*
 * Returns NULL unless @keys are those of perf's --sort. Otherwise it returns the names of the
 * tables that answer them, with commas between, to be freed. That text is empty after an error
 * message.
 */
char *perf_sort_tables(const char *keys);

#endif

/* SPDX-License-Identifier: MIT */
/* Completes the threads' counts at the end of the trace. */
#ifndef TALLYTRACE_ANALYSIS_THREAD_TOTALS_H
#define TALLYTRACE_ANALYSIS_THREAD_TOTALS_H

#include "analysis/analysis.h"

/* Closes what is still open, and adds the threads up by process and by part. */
void threads_finish(struct analysis *analysis);

#endif

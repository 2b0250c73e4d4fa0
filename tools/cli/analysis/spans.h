/* SPDX-License-Identifier: MIT */
/* Follows the spans that programs mark with libtallytrace. */
#ifndef TALLYTRACE_ANALYSIS_SPANS_H
#define TALLYTRACE_ANALYSIS_SPANS_H

#include "analysis/analysis.h"

void span_begin(struct analysis *analysis, struct thread *thread, const struct event *event);

void span_end(struct analysis *analysis, struct thread *thread, const struct event *event);

/* Closes all open spans as partial. */
void spans_cut(struct analysis *analysis, struct thread *thread);

#endif

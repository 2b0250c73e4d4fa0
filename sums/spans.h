/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Spans in sums. A number stands for each list of open spans that some thread has had, and is part
 * of a row's key. So each count is still in one row, and a reader adds that row to all of its spans.
 */
#ifndef TALLYTRACE_SUMS_SPANS_H
#define TALLYTRACE_SUMS_SPANS_H

#include <tallytrace/sums.h>

#include "sums/running.h"

/* Stands for every list that there was no number left for. */
#define LTTNG_SPAN_OVERFLOW U16_MAX

/* These take lttng_lock. */
int lttng_spans_start(void);
void lttng_spans_stop(void);

/* Between those two. Fills in @span from its number. */
int lttng_span_describe(struct tallytrace_abi_span *span);
/* At the last switch of a thread that has open spans. */
void lttng_spans_abandon(struct lttng_summed *thread);

#endif

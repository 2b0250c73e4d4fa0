/* SPDX-License-Identifier: MIT */
/*
 * Writes context switches and wakings as ftrace's text. That is the only part of a JSON trace from
 * which Perfetto fills its tables of scheduling: sched, thread_state and their wakers.
 */
#ifndef TALLYTRACE_PASSES_PERFETTO_SCHED_H
#define TALLYTRACE_PASSES_PERFETTO_SCHED_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "analysis/analysis.h"

struct sched_text;

/*
 * Adds a pass to the @second reading. Times count from @origin, and @tids is from assign_tids().
 * Returns NULL after an error message.
 */
struct sched_text *sched_text_subscribe(struct analysis *second, const struct analysis *first,
					const int64_t *tids, uint64_t origin);
/* Writes the text as a JSON string, after the reading. Returns false after an error message. */
bool sched_text_write(struct sched_text *text, FILE *out);

#endif

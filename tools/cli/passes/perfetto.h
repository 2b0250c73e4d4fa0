/* SPDX-License-Identifier: MIT */
/*
 * Writes a timeline in the Trace Event Format, which Perfetto opens. A timeline is too large to
 * hold as a table, so each record is written as soon as it is known.
 */
#ifndef TALLYTRACE_PASSES_PERFETTO_H
#define TALLYTRACE_PASSES_PERFETTO_H

#include <stdbool.h>
#include <stdio.h>

#include "analysis/analysis.h"

/*
 * Reads the trace a second time. The @first reading has found out who each thread is, which an early
 * record needs before any event says so. Times count from the first event, unless @keep_clock.
 * Returns false after an error message.
 */
bool perfetto_write(FILE *out, const struct analysis *first, bool keep_clock);

#endif

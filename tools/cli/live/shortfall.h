/* SPDX-License-Identifier: MIT */
/* Says what a listing lacks: counts in gaps, rows beyond the limit, and what was lost. */
#ifndef TALLYTRACE_LIVE_SHORTFALL_H
#define TALLYTRACE_LIVE_SHORTFALL_H

#include "live/listing.h"
#include "table/table.h"
#include "trace/metrics.h"

/* Returns the names of the counters that had a gap, with commas between them, to be freed. */
char *shortfall_gapped(const struct figures *figures, const struct metrics *metrics);
/* Adds a note for each thing that the listing lacks. */
void shortfall_note(struct document *document, const struct listing *listing,
		    const struct metrics *metrics);

#endif

// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>

#include <glib.h>

#include "live/shortfall.h"
#include "util/message.h"

char *shortfall_gapped(const struct figures *figures, const struct metrics *metrics)
{
	GString *names = g_string_new(NULL);

	for (size_t i = METRIC_COUNTERS; i < metrics->count; i++) {
		if (figures->gaps[i])
			g_string_append_printf(names, "%s%s", names->len ? "," : "",
					       metrics->names[i]);
	}
	return g_string_free(names, false);
}

static void note_gaps(GPtrArray *notes, const char *counter, unsigned int reasons)
{
	GString *names = g_string_new(NULL);

	for (unsigned int reason = 0; tallytrace_gap_name(reason); reason++) {
		if (reasons & (1U << reason))
			g_string_append_printf(names, "%s%s", names->len ? ", " : "",
					       tallytrace_gap_name(reason));
	}
	add_note(notes, "%s had gaps (%s), and may be too low in the rows that say so.", counter,
		 names->str);
	g_string_free(names, true);
}

void shortfall_note(struct document *document, const struct listing *listing,
		    const struct metrics *metrics)
{
	if (listing->overflow->seen_at)
		add_note(document->notes,
			 "Some rows did not fit, and are in [overflow]; raise --max-rows.");
	if (listing->lost)
		add_note(document->notes,
			 "There was no room to keep track of %" PRIu64
			 " spans or threads, so some spans and delays are missing.",
			 listing->lost);
	for (size_t i = METRIC_COUNTERS; i < metrics->count; i++) {
		if (listing->total.gaps[i])
			note_gaps(document->notes, metrics->names[i], listing->total.gaps[i]);
	}
}

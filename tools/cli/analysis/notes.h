/* SPDX-License-Identifier: MIT */
/* Adds the notes that say what a trace lacks. Call these once it has been read. */
#ifndef TALLYTRACE_ANALYSIS_NOTES_H
#define TALLYTRACE_ANALYSIS_NOTES_H

#include "analysis/analysis.h"

/* Names the CPUs that events mention but that have no stream. */
void note_streamless(struct analysis *analysis);
/* Describes events that were lost, overwritten, filtered out or not used. */
void note_events(struct analysis *analysis);
/* Describes counters that had gaps, or that some CPU lacks. */
void note_counters(struct analysis *analysis);

#endif

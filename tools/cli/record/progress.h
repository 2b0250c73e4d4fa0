/* SPDX-License-Identifier: MIT */
/* What record tells the user: a line that it keeps up to date on a terminal, and a summary. */
#ifndef TALLYTRACE_RECORD_PROGRESS_H
#define TALLYTRACE_RECORD_PROGRESS_H

#include <stdbool.h>

#include "record/plan.h"
#include "record/recording.h"

#define PROGRESS_INTERVAL_NS 500000000

bool progress_is_wanted(const struct plan *plan);
void progress_show(const struct recording *recording);
/* Call it before any other message, or the two would be mixed on one line. */
void progress_erase(void);

void progress_summarize(const struct recording *recording, bool complete);

#endif

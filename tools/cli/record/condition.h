/* SPDX-License-Identifier: MIT */
/* What the condition of --when is about, and which counters it needs. */
#ifndef TALLYTRACE_RECORD_CONDITION_H
#define TALLYTRACE_RECORD_CONDITION_H

#include "record/plan.h"

/* These are the words before the dot, as in span.elapsed, by enum subject. */
extern const char *const subject_names[SUBJECTS];

/*
 * Sets the plan's subject, and adds the counters that its compiled condition tests. Returns false
 * after an error message.
 */
bool condition_apply(struct plan *plan);

#endif

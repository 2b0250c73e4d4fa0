/* SPDX-License-Identifier: MIT */
/* A sampler records an event each time that a counter has grown by its period. */
#ifndef TALLYTRACE_RECORD_SAMPLERS_H
#define TALLYTRACE_RECORD_SAMPLERS_H

#include <stdbool.h>

#include <tallytrace.h>

#include "record/plan.h"

/*
 * Adds the default counter to @plan's samplers if it has none, enables them, and prints the plan's
 * notes. Returns false after an error message.
 */
bool samplers_enable(struct tallytrace_channel *channel, struct plan *plan, bool follows);

/* Returns the name of a sampler's event, to be freed. */
char *sample_event_name(const struct counter *sampler);

#endif

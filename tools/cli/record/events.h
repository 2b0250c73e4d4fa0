/* SPDX-License-Identifier: MIT */
/* Which events are recorded: the default ones, the plan's rules, and samples. */
#ifndef TALLYTRACE_RECORD_EVENTS_H
#define TALLYTRACE_RECORD_EVENTS_H

#include <stdbool.h>

#include <tallytrace.h>

#include "record/plan.h"

/* These are false after a complaint. */
bool events_enable(struct tallytrace_channel *channel, const struct plan *plan);
/* Adds the default counter to @plan's samplers if it has none, and tells the plan's notes. */
bool events_sample(struct tallytrace_channel *channel, struct plan *plan, bool follows);

/* Tells why the library gave @error for a rule, and what may have been meant. */
void events_complain(enum tallytrace_source source, const char *what, int error);
/* The event of a sampler; to be freed. */
char *sample_event_name(const struct counter *sampler);

bool events_have_all_calls(const struct plan *plan);

#endif

/* SPDX-License-Identifier: MIT */
/* Enables the events to record: the default ones, and those that the plan's rules name. */
#ifndef TALLYTRACE_RECORD_EVENTS_H
#define TALLYTRACE_RECORD_EVENTS_H

#include <stdbool.h>

#include <tallytrace.h>

#include "record/plan.h"

/* These return false after an error message. */
bool events_enable(struct tallytrace_channel *channel, const struct plan *plan);

/* Prints why the library gave @error for a rule, and what may have been meant. */
void events_complain(enum tallytrace_source source, const char *what, int error);

bool events_have_all_calls(const struct plan *plan);
/* False only if no field of the rule's events is the address of code. */
bool events_may_hold_addresses(const struct rule *rule);

#endif

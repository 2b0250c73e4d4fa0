/* SPDX-License-Identifier: MIT */
/* What each event carries: contexts and counters. */
#ifndef TALLYTRACE_RECORD_FIELDS_H
#define TALLYTRACE_RECORD_FIELDS_H

#include <stdbool.h>

#include <tallytrace.h>

#include "record/plan.h"

/* Returns false after an error message. */
bool fields_add(struct tallytrace_channel *channel, const struct plan *plan);
/* Adds each default counter that this machine has, also to @plan, and warns of the others. */
void fields_add_default_counters(struct tallytrace_channel *channel, struct plan *plan);
void fields_warn_of_slow_reads(struct tallytrace_channel *channel, const struct plan *plan);
bool fields_read_at_switch(const struct plan *plan, const char *spelling);

#endif

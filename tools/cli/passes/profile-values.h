/* SPDX-License-Identifier: MIT */
/* The figures by which an export can weigh stacks: periods, samples, counters and blocked time. */
#ifndef TALLYTRACE_PASSES_PROFILE_VALUES_H
#define TALLYTRACE_PASSES_PROFILE_VALUES_H

#include <stdbool.h>
#include <stdint.h>

#include <glib.h>

#include "passes/profile.h"

enum {
	VALUE_PERIOD = -1,
	VALUE_SAMPLES = -2
};

struct profile_value {
	const struct profile *profile;
	const char *name;
	int what; /* a metric, or one of the two above */
};

/*
 * Returns an array of them: each profile's period, and the first one's samples and counters. A
 * counter that was sampled itself has its own samples, which are more exact.
 */
GArray *profile_values(const struct analysis *analysis);
/*
 * Returns that of blocked time if @off_cpu is set, or that of @counter, or else the first. Returns
 * NULL after an error message.
 */
const struct profile_value *profile_value_choose(const struct analysis *analysis,
						 const GArray *values, const char *counter,
						 bool off_cpu);
uint64_t profile_value_of(const struct profile_value *value, const struct profile_cost *cost);
bool profile_value_is_time(const struct profile_value *value);

#endif

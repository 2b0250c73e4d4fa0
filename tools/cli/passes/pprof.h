/* SPDX-License-Identifier: MIT */
/* Writes all of a trace's profiles as one file for pprof: a gzipped Profile of its profile.proto. */
#ifndef TALLYTRACE_PASSES_PPROF_H
#define TALLYTRACE_PASSES_PPROF_H

#include <stdbool.h>
#include <stdio.h>

#include <glib.h>

#include "passes/profile-values.h"

/*
 * Each of @values becomes a sample type, and pprof shows @first unless it is told otherwise. Returns
 * false after an error message.
 */
bool pprof_write(FILE *out, const struct analysis *analysis, const GArray *values,
		 const struct profile_value *first);

#endif

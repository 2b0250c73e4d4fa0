/* SPDX-License-Identifier: MIT */
/* Adds up samples by the function that each one hit. */
#ifndef TALLYTRACE_PASSES_SYMBOLS_H
#define TALLYTRACE_PASSES_SYMBOLS_H

#include <stdint.h>

#include <glib.h>

#include "analysis/pass.h"

/* One function, as one sampler saw it. */
struct symbol_total {
	char *sampler, *object, *name;
	uint64_t samples;
	uint64_t period; /* the sum of theirs */
};

extern const struct pass symbols_pass;

/*
 * Returns the totals from an analysis that ran this pass: by sampler, and the greatest period
 * first.
 */
const GPtrArray *sampled_symbols(const struct analysis *analysis);

#endif

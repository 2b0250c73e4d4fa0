/* SPDX-License-Identifier: MIT */
/* A threshold is one argument of diff --fail-over: [TABLE/NAME/]COUNTER=LIMIT. */
#ifndef TALLYTRACE_DIFF_THRESHOLDS_H
#define TALLYTRACE_DIFF_THRESHOLDS_H

#include <stdbool.h>
#include <stddef.h>

#include <glib.h>

#include "diff/comparison.h"

struct threshold {
	const char *text;
	size_t section;
	const char *name; /* which may have wildcards */
	const char *counter;
	double limit;
	bool percent;
	bool timed; /* the limit has a unit of time */
	char *parts; /* a copy of @text, which @name and @counter point into */

	/* threshold_bind() sets the rest. */
	size_t quantity;
	GPtrArray *entries; /* those that it is on */
	bool wild; /* they were matched by wildcards */
};

/* Returns NULL after an error message. @text must outlive the threshold. */
struct threshold *threshold_parse(const char *text);
/* Finds the quantity and the rows. Returns false after an error message. */
bool threshold_bind(struct threshold *threshold, struct comparison *comparison);
void threshold_destroy(void *threshold);

#endif

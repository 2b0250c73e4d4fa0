/* SPDX-License-Identifier: MIT */
/* Percentiles in bounded memory: exact below 256, and within 0.4% above. */
#ifndef TALLYTRACE_UTIL_HISTOGRAM_H
#define TALLYTRACE_UTIL_HISTOGRAM_H

#include <stdint.h>

#include <glib.h>

/* All zeros is an empty one. */
struct histogram {
	uint64_t count, min, max;
	/* Each bucket with a value has one. There are none while all values are the same. */
	GArray *entries; /* of uint64_t */
};

void histogram_add(struct histogram *histogram, uint64_t value);
/* The least value that @percent of the values do not exceed. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned int percent);
void histogram_clear(struct histogram *histogram);

#endif

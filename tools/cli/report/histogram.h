/* SPDX-License-Identifier: MIT */
/* Percentiles in bounded memory: exact below 256, and within 0.4% above. */
#ifndef TALLYTRACE_REPORT_HISTOGRAM_H
#define TALLYTRACE_REPORT_HISTOGRAM_H

#include <stdint.h>

#define HISTOGRAM_BITS	  7
#define HISTOGRAM_OCTAVES (64 - HISTOGRAM_BITS + 1)

/* All zeros is an empty one. */
struct histogram {
	uint64_t count, min, max;
	uint64_t *octaves[HISTOGRAM_OCTAVES]; /* each is allocated for its first value */
};

void histogram_add(struct histogram *histogram, uint64_t value);
/* The least value that @percent of the values do not exceed. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned int percent);
void histogram_clear(struct histogram *histogram);

#endif

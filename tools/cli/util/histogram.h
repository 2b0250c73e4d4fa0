/* SPDX-License-Identifier: MIT */
/* Percentiles in bounded memory: exact below 256, and within 0.4% above. */
#ifndef TALLYTRACE_UTIL_HISTOGRAM_H
#define TALLYTRACE_UTIL_HISTOGRAM_H

#include <stdint.h>

#include <glib.h>

#define BIT_LENGTHS 65

/* A struct of zeros is an empty histogram. */
struct histogram {
	uint64_t count, min, max;
	/*
	 * Only buckets with a value have an entry. This is NULL while all values are the same,
	 * which saves memory.
	 */
	GArray *entries; /* of uint64_t */
};

void histogram_add(struct histogram *histogram, uint64_t value);
/* Returns the least value that @percent of the values do not exceed. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned int percent);
/* Gives how many values have each number of bits, from 0 to 64. These counts are exact. */
void histogram_by_bit_length(const struct histogram *histogram, uint64_t counts[BIT_LENGTHS]);
void histogram_clear(struct histogram *histogram);

#endif

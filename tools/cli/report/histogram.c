// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "base.h"
#include "histogram.h"

/* Octave 0 holds the values below BUCKETS, and each other one those of one bit length. */
#define BUCKETS (1U << HISTOGRAM_BITS)

void histogram_add(struct histogram *histogram, uint64_t value)
{
	unsigned int octave = value < BUCKETS ? 0 : 64 - __builtin_clzll(value) - HISTOGRAM_BITS;
	uint64_t bucket = octave ? (value >> (octave - 1)) - BUCKETS : value;

	if (!histogram->octaves[octave])
		histogram->octaves[octave] = zeroed(BUCKETS, sizeof(uint64_t));
	histogram->octaves[octave][bucket]++;
	if (!histogram->count++ || value < histogram->min)
		histogram->min = value;
	if (value > histogram->max)
		histogram->max = value;
}

static uint64_t middle(unsigned int octave, uint64_t bucket)
{
	uint64_t size = octave ? UINT64_C(1) << (octave - 1) : 1;

	return (octave ? BUCKETS + bucket : bucket) * size + size / 2;
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned int percent)
{
	uint64_t rank = (histogram->count * percent + 99) / 100;
	uint64_t seen = 0;

	if (rank <= 1)
		return histogram->min;
	for (unsigned int octave = 0; rank < histogram->count && octave < HISTOGRAM_OCTAVES;
	     octave++) {
		for (uint64_t bucket = 0; histogram->octaves[octave] && bucket < BUCKETS;
		     bucket++) {
			uint64_t value = middle(octave, bucket);

			seen += histogram->octaves[octave][bucket];
			if (seen < rank)
				continue;
			if (value < histogram->min)
				return histogram->min;
			return value < histogram->max ? value : histogram->max;
		}
	}
	return histogram->max;
}

void histogram_clear(struct histogram *histogram)
{
	for (unsigned int octave = 0; octave < HISTOGRAM_OCTAVES; octave++)
		free(histogram->octaves[octave]);
}

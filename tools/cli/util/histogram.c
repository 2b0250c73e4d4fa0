// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "util/histogram.h"
#include "util/util.h"

/* Octave 0 holds the values below BUCKETS, and each other one those of one bit length. */
#define BUCKET_BITS 7
#define BUCKETS	    (1U << BUCKET_BITS)

/* An entry is a bucket's number above its count, so entries sort as their buckets do. */
#define COUNT_BITS 48
#define COUNT_MASK ((UINT64_C(1) << COUNT_BITS) - 1)

static uint64_t bucket_of(uint64_t value)
{
	unsigned int octave = value < BUCKETS ? 0 : 64 - __builtin_clzll(value) - BUCKET_BITS;

	return octave ? (uint64_t)(octave - 1) * BUCKETS + (value >> (octave - 1)) : value;
}

static uint64_t middle(uint64_t bucket)
{
	uint64_t octave = bucket / BUCKETS, size = octave ? UINT64_C(1) << (octave - 1) : 1;

	return (octave ? BUCKETS + bucket % BUCKETS : bucket) * size + size / 2;
}

/* The place of the first entry that is not below @key. No branch depends on the values. */
static size_t place_of(const struct histogram *histogram, uint64_t key)
{
	size_t at = 0;

	for (size_t left = histogram->used; left > 1; left -= left / 2)
		at += histogram->entries[at + left / 2 - 1] < key ? left / 2 : 0;
	return at + (histogram->used && histogram->entries[at] < key);
}

static void add_to_bucket(struct histogram *histogram, uint64_t value, uint64_t count)
{
	uint64_t key = bucket_of(value) << COUNT_BITS;
	size_t at = place_of(histogram, key), used = histogram->used;

	if (at < used && (histogram->entries[at] & ~COUNT_MASK) == key) {
		histogram->entries[at] += count;
		return;
	}
	/* The capacity is the next power of two. */
	if (!(used & (used - 1)))
		histogram->entries =
			must(reallocarray(histogram->entries, 2 * used ?: 1, sizeof(key)));
	memmove(&histogram->entries[at + 1], &histogram->entries[at], (used - at) * sizeof(key));
	histogram->entries[at] = key + count;
	histogram->used++;
}

void histogram_add(struct histogram *histogram, uint64_t value)
{
	if (!histogram->count)
		histogram->min = value;
	else if (!histogram->used && value != histogram->min)
		add_to_bucket(histogram, histogram->min, histogram->count);
	if (histogram->used)
		add_to_bucket(histogram, value, 1);
	histogram->count++;
	if (value < histogram->min)
		histogram->min = value;
	if (value > histogram->max)
		histogram->max = value;
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned int percent)
{
	uint64_t rank = (histogram->count * percent + 99) / 100;
	uint64_t seen = 0;

	if (rank <= 1)
		return histogram->min;
	for (size_t i = 0; rank < histogram->count && i < histogram->used; i++) {
		uint64_t value = middle(histogram->entries[i] >> COUNT_BITS);

		seen += histogram->entries[i] & COUNT_MASK;
		if (seen < rank)
			continue;
		if (value < histogram->min)
			return histogram->min;
		return value < histogram->max ? value : histogram->max;
	}
	return histogram->max;
}

void histogram_clear(struct histogram *histogram)
{
	free(histogram->entries);
}

// SPDX-License-Identifier: MIT
#include <stdbool.h>
#include <string.h>

#include <glib.h>

#include "util/histogram.h"

/*
 * An octave has BUCKETS buckets. Octave 0 holds the values below BUCKETS, and each later one holds
 * the values of one bit length.
 */
#define BUCKET_BITS 7
#define BUCKETS	    (1U << BUCKET_BITS)

/*
 * An entry has a bucket's number in its high bits and its count below, so entries sort as their
 * buckets do.
 */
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

/* Finds the first entry that is not below @key, without the branches that bsearch() mispredicts. */
static size_t place_of(const GArray *array, uint64_t key)
{
	const uint64_t *entries = (const uint64_t *)array->data;
	size_t at = 0;

	for (size_t left = array->len; left > 1; left -= left / 2)
		at += entries[at + left / 2 - 1] < key ? left / 2 : 0;
	return at + (array->len && entries[at] < key);
}

static void add_to_bucket(struct histogram *histogram, uint64_t value, uint64_t count)
{
	GArray *entries = histogram->entries ?: g_array_new(false, false, sizeof(uint64_t));
	uint64_t key = bucket_of(value) << COUNT_BITS;
	size_t at = place_of(entries, key);

	if (at == entries->len || (g_array_index(entries, uint64_t, at) & ~COUNT_MASK) != key)
		g_array_insert_val(entries, at, key);
	g_array_index(entries, uint64_t, at) += count;
	histogram->entries = entries;
}

void histogram_add(struct histogram *histogram, uint64_t value)
{
	if (!histogram->count)
		histogram->min = value;
	else if (!histogram->entries && value != histogram->min)
		add_to_bucket(histogram, histogram->min, histogram->count);
	if (histogram->entries)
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

	if (rank <= 1 || !histogram->entries)
		return histogram->min;
	for (size_t i = 0; rank < histogram->count && i < histogram->entries->len; i++) {
		uint64_t entry = g_array_index(histogram->entries, uint64_t, i);
		uint64_t value = middle(entry >> COUNT_BITS);

		seen += entry & COUNT_MASK;
		if (seen < rank)
			continue;
		if (value < histogram->min)
			return histogram->min;
		return value < histogram->max ? value : histogram->max;
	}
	return histogram->max;
}

static unsigned int bit_length(uint64_t value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

void histogram_by_bit_length(const struct histogram *histogram, uint64_t counts[BIT_LENGTHS])
{
	memset(counts, 0, BIT_LENGTHS * sizeof(*counts));
	if (!histogram->entries)
		counts[bit_length(histogram->min)] = histogram->count;
	for (size_t i = 0; histogram->entries && i < histogram->entries->len; i++) {
		uint64_t entry = g_array_index(histogram->entries, uint64_t, i);

		counts[bit_length(middle(entry >> COUNT_BITS))] += entry & COUNT_MASK;
	}
}

void histogram_clear(struct histogram *histogram)
{
	g_clear_pointer(&histogram->entries, g_array_unref);
}

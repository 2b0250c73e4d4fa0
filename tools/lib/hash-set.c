// SPDX-License-Identifier: MIT
/* Open addressing, in a table that is never more than half full. */
#include <stdlib.h>
#include <string.h>

#include "hash-set.h"

#define FIRST_SIZE   64
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

/* Returns the place that has @key, or the free one where it belongs. */
static void **place_of(const struct tt_set *set, const uint64_t *key)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < set->key_words; i++) {
		hash = (hash ^ key[i]) * GOLDEN_RATIO;
		hash ^= hash >> 32;
	}
	for (;; hash++) {
		void **place = &set->items[hash & (set->size - 1)];

		if (!*place || !memcmp(*place, key, set->key_words * sizeof(*key)))
			return place;
	}
}

void *tt_set_find(const struct tt_set *set, const void *key)
{
	return set->size ? *place_of(set, key) : NULL;
}

static bool grow(struct tt_set *set)
{
	size_t old_size = set->size, size = old_size ? 2 * old_size : FIRST_SIZE;
	void **old = set->items, **items = calloc(size, sizeof(void *));

	if (!items)
		return false;
	set->items = items;
	set->size = size;
	for (size_t i = 0; i < old_size; i++) {
		if (old[i])
			*place_of(set, old[i]) = old[i];
	}
	free(old);
	return true;
}

void *tt_set_add(struct tt_set *set, const void *key, size_t size)
{
	void *item = 2 * set->count < set->size || grow(set) ? calloc(1, size) : NULL;

	if (!item)
		return NULL;
	memcpy(item, key, set->key_words * sizeof(uint64_t));
	*place_of(set, key) = item;
	set->count++;
	return item;
}

void tt_set_clear(struct tt_set *set)
{
	for (size_t i = 0; i < set->size; i++)
		free(set->items[i]);
	free(set->items);
	*set = (struct tt_set){ .key_words = set->key_words };
}

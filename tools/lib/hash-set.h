/* SPDX-License-Identifier: MIT */
/* A hash table that owns its items, each of which starts with its key. libc's cannot grow. */
#ifndef TALLYTRACE_LIB_HASH_SET_H
#define TALLYTRACE_LIB_HASH_SET_H

#include "common.h"

/* The owner sets @key_words, and zeroes the rest. */
struct tt_set {
	size_t key_words; /* a key is this many of uint64_t */
	size_t count;
	size_t size; /* of @items, of which the unused are NULL; 0 or a power of two */
	void **items;
};

void *tt_set_find(const struct tt_set *set, const void *key);
/* Adds an item of @size bytes that is zero but for @key, which must be new. NULL without memory. */
void *tt_set_add(struct tt_set *set, const void *key, size_t size);
/* Frees the items. The set can be used again. */
void tt_set_clear(struct tt_set *set);

#endif

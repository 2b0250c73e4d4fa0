/* SPDX-License-Identifier: MIT */
/*
 * An array that only grows, and takes at most 4 MiB of memory: the rest goes to a nameless file in
 * $TMPDIR. Items that are used at about the same time should be near each other. A failure of that
 * file ends the command with a message, as running out of memory does.
 */
#ifndef TALLYTRACE_UTIL_SPOOL_H
#define TALLYTRACE_UTIL_SPOOL_H

#include <stddef.h>
#include <stdint.h>

struct spool;

struct spool *spool_create(size_t item_size);
void spool_destroy(struct spool *spool);
/* Returns the item's number. Those count from 1, so that 0 can stand for none. */
uint64_t spool_add(struct spool *spool, const void *item);
uint64_t spool_count(const struct spool *spool);
/* The item is valid until the next call for this spool. */
const void *spool_get(struct spool *spool, uint64_t number);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* What every test program needs: cmocka, and random numbers that are the same in each run. */
#ifndef UNIT_H
#define UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <linux/kernel.h>

/* SplitMix64, for which any seed will do. */
static inline u64 random_bits(u64 *seed)
{
	u64 bits = *seed += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

static inline unsigned int random_below(u64 *seed, unsigned int limit)
{
	return random_bits(seed) % limit;
}

#define random_pick(seed, array) ((array)[random_below(seed, ARRAY_SIZE(array))])

#endif

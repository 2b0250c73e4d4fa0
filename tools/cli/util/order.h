/* SPDX-License-Identifier: MIT */
/* A three-way comparison for sort functions, where a subtraction could overflow. */
#ifndef TALLYTRACE_UTIL_ORDER_H
#define TALLYTRACE_UTIL_ORDER_H

#include <stdint.h>

static inline int order(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

#endif

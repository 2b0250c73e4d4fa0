/* SPDX-License-Identifier: MIT */
/* Takes the integers out of a notification's captures, which are one MessagePack array. */
#ifndef TALLYTRACE_LIB_CAPTURES_H
#define TALLYTRACE_LIB_CAPTURES_H

#include "common.h"

/* Returns a mask of the first @count elements that are integers or enumerations. The rest get 0. */
uint32_t tt_captures_decode(const uint8_t *bytes, size_t size, int64_t *values, unsigned int count);

#endif

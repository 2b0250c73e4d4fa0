/* SPDX-License-Identifier: MIT */
/* Takes the values out of a notification's captures, which are one MessagePack array. */
#ifndef TALLYTRACE_LIB_CAPTURES_H
#define TALLYTRACE_LIB_CAPTURES_H

#include "common.h"

/* Returns a mask of the first @count elements that are integers or enumerations. The rest get 0. */
uint32_t tt_captures_decode(const uint8_t *bytes, size_t size, int64_t *values, unsigned int count);
/* Element @index, with no NUL; or NULL if it is not a string. */
const char *tt_captures_text(const uint8_t *bytes, size_t size, unsigned int index, size_t *length);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Patterns: "*" matches any run of characters, and "\" makes the next one literal. */
#ifndef TALLYTRACE_BASE_PATTERN_H
#define TALLYTRACE_BASE_PATTERN_H

#include <linux/types.h>

/* Each string ends at a NUL or at its length. Safe in any context. */
bool lttng_pattern_matches(const char *pattern, size_t pattern_len, const char *text,
			   size_t text_len);

#endif

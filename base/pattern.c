// SPDX-License-Identifier: GPL-2.0-only
/* Matches event names and filter strings against patterns, with no recursion or allocation. */
#include <linux/string.h>

#include "base/pattern.h"

/* Only the latest star is ever retried, so this takes at most the product of the two lengths. */
bool lttng_pattern_matches(const char *pattern, size_t pattern_len, const char *text,
			   size_t text_len)
{
	const char *pattern_end = pattern + strnlen(pattern, pattern_len);
	const char *text_end = text + strnlen(text, text_len);
	const char *after_star = NULL, *star_text = NULL;

	while (text < text_end) {
		if (pattern < pattern_end && *pattern == '*') {
			after_star = ++pattern;
			star_text = text;
			continue;
		}
		if (pattern_end - pattern > 1 && *pattern == '\\')
			pattern++;
		if (pattern < pattern_end && *pattern == *text) {
			pattern++;
			text++;
		} else if (after_star) {
			pattern = after_star;
			text = ++star_text;
		} else {
			return false;
		}
	}
	while (pattern < pattern_end && *pattern == '*')
		pattern++;
	return pattern == pattern_end;
}

// SPDX-License-Identifier: GPL-2.0-only
/* The first byte says how much of the rest is the pattern. What follows that is the text. */
#include "base/pattern.h"
#include "fuzz.h"

#define MAX_TEXT 255

/* By dynamic programming, since the unit tests' recursion is too slow for many stars. */
static bool reference(const char *pattern, size_t pattern_len, const char *text, size_t text_len)
{
	/* Whether the pattern so far matches so many bytes of the text. */
	bool matches[MAX_TEXT + 1] = { true };

	for (size_t p = 0; p < pattern_len; p++) {
		if (pattern[p] == '*') {
			for (size_t t = 1; t <= text_len; t++)
				matches[t] |= matches[t - 1];
			continue;
		}
		if (pattern[p] == '\\' && p + 1 < pattern_len)
			p++;
		for (size_t t = text_len; t; t--)
			matches[t] = matches[t - 1] && text[t - 1] == pattern[p];
		matches[0] = false;
	}
	return matches[text_len];
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	size_t pattern_len, text_len;
	char *pattern, *text;

	if (!size || data[0] >= size)
		return 0;
	pattern_len = data[0];
	text_len = min_t(size_t, size - 1 - pattern_len, MAX_TEXT);
	/* Apart and unterminated, so that the sanitizer sees any overrun. */
	pattern = kmemdup(data + 1, pattern_len, GFP_KERNEL);
	text = kmemdup(data + 1 + pattern_len, text_len, GFP_KERNEL);
	assert(lttng_pattern_matches(pattern, pattern_len, text, text_len) ==
	       reference(pattern, strnlen(pattern, pattern_len), text, strnlen(text, text_len)));
	kfree(text);
	kfree(pattern);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "reference.h"

bool reference_matches(const char *pattern, const char *text)
{
	if (!*pattern)
		return !*text;
	if (*pattern == '*')
		return reference_matches(pattern + 1, text) ||
		       (*text && reference_matches(pattern, text + 1));
	if (*pattern == '\\' && pattern[1])
		pattern++;
	return *pattern == *text && reference_matches(pattern + 1, text + 1);
}

int reference_compare(const char *text, const char *literal)
{
	if (*literal == '*')
		return 0;
	if (*literal == '\\' && literal[1])
		literal++;
	if (*text != *literal)
		return (unsigned char)*text < (unsigned char)*literal ? -1 : 1;
	return *text ? reference_compare(text + 1, literal + 1) : 0;
}

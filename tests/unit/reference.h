/* SPDX-License-Identifier: GPL-2.0-only */
/* Slow and plain versions of the string comparisons, to compare the real ones with. */
#ifndef REFERENCE_H
#define REFERENCE_H

#include <stdbool.h>

/* Takes time exponential in the number of stars. */
bool reference_matches(const char *pattern, const char *text);
/* The sign of @text minus the filter literal @literal, whose escapes and wildcard are intact. */
int reference_compare(const char *text, const char *literal);

#endif

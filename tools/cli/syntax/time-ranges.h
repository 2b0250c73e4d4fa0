/* SPDX-License-Identifier: MIT */
/* Parses the value of --time. */
#ifndef TALLYTRACE_SYNTAX_TIME_RANGES_H
#define TALLYTRACE_SYNTAX_TIME_RANGES_H

#include <stdbool.h>

#include <glib.h>

/*
 * Adds to @ranges, which are of struct time_range. As in perf, @text is some "FROM,TO" with spaces
 * between them, or some "10%/2" and "0%-10%" with commas. Returns false after an error message.
 */
bool parse_time_ranges(const char *text, GArray *ranges);

#endif

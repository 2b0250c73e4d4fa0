/* SPDX-License-Identifier: MIT */
/* Lists of strings, and making untrusted text safe to show. */
#ifndef TALLYTRACE_UTIL_TEXT_H
#define TALLYTRACE_UTIL_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#include <glib.h>

bool has_text(const GPtrArray *texts, const char *text);
/* Returns the strings of a list, with @separator between them. */
char *join_texts(const GPtrArray *texts, const char *separator);

/*
 * Returns a copy that is valid UTF-8 and harmless on a terminal. Backslashes are doubled, and the
 * bytes of control characters, of direction overrides and of invalid sequences become \xNN.
 */
char *printable(const char *text);
/* Returns a copy of what printable() made @text from. */
char *from_printable(const char *text);
/* Returns how many terminal columns a printable() text takes. */
size_t text_width(const char *text);

#endif

/* SPDX-License-Identifier: MIT */
/* Memory, messages and text, for the commands that read traces. */
#ifndef TALLYTRACE_UTIL_UTIL_H
#define TALLYTRACE_UTIL_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <glib.h>

static inline int order(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

bool has_text(const GPtrArray *texts, const char *text);
/* The strings of a list, with @separator between them. */
char *join_texts(const GPtrArray *texts, const char *separator);

/* Writes a line to stderr, escaped as by printable(). */
void complain(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Adds a sentence to a list of strings, unless it is there. */
void add_note(GPtrArray *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * A copy that is valid UTF-8 and harmless on a terminal. Backslashes are doubled, and the bytes of
 * control characters, of direction overrides and of invalid sequences become \xNN.
 */
char *printable(const char *text);
/* The terminal columns of a printable() text. */
size_t text_width(const char *text);

/* 'did you mean "X"?', or the list of @names if none is close to @word. */
char *suggestion(const char *word, const GPtrArray *names);

#endif

/* SPDX-License-Identifier: MIT */
/* Messages for the user: errors at once, and notes that are collected for a report. */
#ifndef TALLYTRACE_UTIL_MESSAGE_H
#define TALLYTRACE_UTIL_MESSAGE_H

#include <glib.h>

/* Writes a line to stderr, escaped as by printable(). */
void complain(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Adds a sentence to a list of strings, unless it is there. */
void add_note(GPtrArray *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif

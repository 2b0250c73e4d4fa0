/* SPDX-License-Identifier: MIT */
/* Finds the CTF traces under a path that the user gave. */
#ifndef TALLYTRACE_TRACE_LOCATE_H
#define TALLYTRACE_TRACE_LOCATE_H

#include <stdbool.h>

#include <glib.h>

/* record writes here unless told otherwise, and so the reports look here. */
#define DEFAULT_TRACE "trace"

/*
 * Adds to @folders each kernel trace in or below @path, or each other CTF trace if there is no
 * kernel trace. If there is none at all, it prints what @path is instead and returns false.
 */
bool locate_traces(const char *path, GPtrArray *folders);

/* Returns the one trace at @path, or NULL after an error message. */
char *locate_trace(const char *path);

#endif

/* SPDX-License-Identifier: MIT */
/* Finds the CTF traces under a path that the user gave. */
#ifndef TALLYTRACE_TRACE_LOCATE_H
#define TALLYTRACE_TRACE_LOCATE_H

#include <stdbool.h>

#include <glib.h>

/* Where record writes, and so where the reports look. */
#define DEFAULT_TRACE "trace"

/*
 * Adds to @folders each kernel trace in or below @path, or each other CTF trace if there is no
 * kernel trace. If there is none at all, it complains of what @path is instead and returns false.
 */
bool locate_traces(const char *path, GPtrArray *folders);

/* The one trace at @path, or NULL after a complaint. */
char *locate_trace(const char *path);

#endif

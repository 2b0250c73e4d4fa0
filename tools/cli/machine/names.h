/* SPDX-License-Identifier: MIT */
/* The names of this machine's events and counters: the library's, and those of libpfm4. */
#ifndef TALLYTRACE_MACHINE_NAMES_H
#define TALLYTRACE_MACHINE_NAMES_H

#include <stdbool.h>

#include <glib.h>
#include <tallytrace.h>

#define TRACEFS "/sys/kernel/tracing"

#define NR_DEFAULT_COUNTERS 3
extern const char *const default_counters[NR_DEFAULT_COUNTERS];

/* Adds a copy of each name to @names, and returns the library's error. */
int names_collect(enum tallytrace_list_kind kind, GPtrArray *names);
/* Adds the tracepoints as perf names them, SYSTEM:NAME. Returns false if TRACEFS cannot be read. */
bool names_collect_perf(GPtrArray *names);

/* Returns 'did you mean "X"?', or else 'see tallytrace list @topic'. It frees @names. */
char *names_hint(const char *word, GPtrArray *names, const char *topic);

/*
 * Cuts the first name off a list with commas, and returns it, or NULL after the last. Commas inside
 * PMU/TERMS/ and {GROUP} do not separate names.
 */
char *names_next(char **rest);

/* Returns a spelling of the counter that the library takes, to be freed; or NULL. */
char *counter_find(const char *name);
/* Does the same, but prints an error message before it returns NULL. */
char *counter_require(const char *name);

#endif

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

/* These add copies to @names. The first gives the library's error. */
int names_collect(enum tallytrace_list_kind kind, GPtrArray *names);
/* The tracepoints as perf names them, SYSTEM:NAME. False if TRACEFS cannot be read. */
bool names_collect_perf(GPtrArray *names);

/* 'did you mean "X"?', or else where to look: 'see tallytrace list @topic'. Frees @names. */
char *names_hint(const char *word, GPtrArray *names, const char *topic);

/*
 * Cuts the first name off a list with commas; those in PMU/TERMS/ and in {GROUP} stay. NULL after
 * the last.
 */
char *names_next(char **rest);

/* A spelling of the counter that the library takes, to be freed; or NULL. */
char *counter_find(const char *name);
/* The same, but NULL comes after a complaint. */
char *counter_require(const char *name);

#endif

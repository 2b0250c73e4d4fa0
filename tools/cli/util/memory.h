/* SPDX-License-Identifier: MIT */
/*
 * Running out of memory ends the command with a message and STATUS_ERROR, so no caller checks an
 * allocation. GLib allocates with malloc(), and so free() serves for its strings and blocks too.
 */
#ifndef TALLYTRACE_UTIL_MEMORY_H
#define TALLYTRACE_UTIL_MEMORY_H

/* Call this first in main(). Without it, GLib would abort when an allocation fails. */
void memory_catch_exhaustion(void);
/* A handler of SIGABRT calls this. It returns only if the abort was not for lack of memory. */
void memory_check_abort(int error);
/* Checks an allocation by a library other than GLib, and returns it. */
void *must(void *allocated) __attribute__((returns_nonnull));

#endif

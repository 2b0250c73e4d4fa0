/* SPDX-License-Identifier: MIT */
/* Suggests the name that a misspelt word was meant to be. */
#ifndef TALLYTRACE_UTIL_SUGGEST_H
#define TALLYTRACE_UTIL_SUGGEST_H

#include <glib.h>

/*
 * Returns 'did you mean "X"?', or the list of @names if none is close to @word. The caller frees
 * it.
 */
char *suggestion(const char *word, const GPtrArray *names);

#endif

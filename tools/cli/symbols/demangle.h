/* SPDX-License-Identifier: MIT */
/* Turns the linker's names of C++ and Rust functions into those of the source. */
#ifndef TALLYTRACE_SYMBOLS_DEMANGLE_H
#define TALLYTRACE_SYMBOLS_DEMANGLE_H

#include <stdbool.h>

/* Returns a text to be freed, which is a copy of @name if that is not mangled. */
char *demangle(const char *name, bool with_parameters);

#endif

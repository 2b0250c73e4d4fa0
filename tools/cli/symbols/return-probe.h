/* SPDX-License-Identifier: MIT */
/*
 * A return probe replaces the return address on the program's stack. This tells where that would
 * break the program.
 */
#ifndef TALLYTRACE_SYMBOLS_RETURN_PROBE_H
#define TALLYTRACE_SYMBOLS_RETURN_PROBE_H

#include "symbols/binary.h"

bool binary_is_go(const struct binary *binary);

/* Returns why a return probe at @address is sure to do harm, or NULL. */
const char *return_probe_harm(const struct binary *binary, uint64_t address);
/*
 * Returns a function that the one at @address calls, directly or not, and that must find its
 * callers on the stack, as a throw must; or NULL. Calls through pointers are not followed.
 */
const char *return_probe_unwinder(const struct binary *binary, uint64_t address);
/* Tells whether the code at @address is of a language that has exceptions or panics. */
bool return_probe_may_meet_exceptions(const struct binary *binary, uint64_t address);

#endif

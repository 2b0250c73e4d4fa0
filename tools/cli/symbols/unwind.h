/* SPDX-License-Identifier: MIT */
/*
 * Finds a program's callers from its registers and a copy of its stack. libdw reads the call frame
 * information. What it says of an address is kept for each file, so all processes share that work.
 */
#ifndef TALLYTRACE_SYMBOLS_UNWIND_H
#define TALLYTRACE_SYMBOLS_UNWIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <glib.h>

#include "symbols/resolver.h"

/* The module's callstack_regs and callstack_copy. The number of registers tells the architecture. */
struct stack_copy {
	const uint64_t *regs, *words;
	size_t nr_regs, nr_words;
	bool has_holes; /* some page was not in memory, and is zeros */
};

enum unwind_end {
	UNWIND_WHOLE,
	UNWIND_COPY_ENDS,
	UNWIND_UNREADABLE,
	UNWIND_NO_INFORMATION
};

struct unwinder;

struct unwinder *unwinder_create(struct resolver *resolver);
void unwinder_destroy(struct unwinder *unwinder);

/*
 * Appends to an array of uint64_t the address that each frame is at, the innermost first. For a
 * caller that is an address within its call. @time and @pid are as for resolve_user(). With
 * UNWIND_COPY_ENDS, @needed gets the size in bytes that the next frame would have taken.
 */
enum unwind_end unwind(struct unwinder *unwinder, uint64_t time, int32_t pid,
		       const struct stack_copy *copy, GArray *addresses, uint64_t *needed);
/*
 * Tells whether the code at @address has made no frame, so that a walk by frame pointers passes over
 * its caller. The module's callstack_link then has that caller.
 */
bool unwind_is_frameless(struct unwinder *unwinder, uint64_t time, int32_t pid, uint64_t address);

#endif

/* SPDX-License-Identifier: MIT */
/*
 * Turns what an event holds of its stacks into one stack of named frames, the kernel's and the
 * program's joined. Each distinct function, frame and stack exists once, so pointers to them can be
 * compared, and they last as long as the analysis.
 */
#ifndef TALLYTRACE_ANALYSIS_STACKS_H
#define TALLYTRACE_ANALYSIS_STACKS_H

#include <stdbool.h>
#include <stddef.h>

#include "analysis/analysis.h"
#include "symbols/resolver.h"
#include "table/table.h"

struct stack_frame {
	const struct function *function;
	const char *file; /* NULL without debug information */
	unsigned int line;
	bool inlined; /* into the function of the next frame */
};

/* Where a stack was cut short, a frame of the function "[truncated]" stands for what is missing. */
struct call_stack {
	size_t depth; /* at least 1 */
	const struct stack_frame *frames[]; /* the innermost first */
};

struct stacks;

/* Returns the analysis's one set of stacks. Call it first in a pass's create(). */
struct stacks *stacks_of(struct analysis *analysis);
/*
 * Returns the stack of the analysis's present event, or NULL if it has none. A sample always has
 * one, if only of the function that it hit.
 */
const struct call_stack *stack_of_event(struct stacks *stacks, const struct event *event);
/* Returns the place that the analysis's present event hit, which must be a sample. */
struct location location_of_sample(struct stacks *stacks, const struct event *event);
/* Returns the thread whose stack an event has, or NULL if that is not known. */
const struct thread *thread_of_event(const struct analysis *analysis, const struct event *event);
/* Puts into the last row the innermost frames for people, and the folded stack for programs. */
void stack_put(struct table *table, const struct call_stack *stack);
/* Returns all functions' names, the outermost first, with semicolons between. To be freed. */
char *stack_folded(const struct call_stack *stack);

#endif

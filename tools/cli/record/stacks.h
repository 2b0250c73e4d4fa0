/* SPDX-License-Identifier: MIT */
/* The stacks that --call-graph, or an event's term of that name, gives to chosen events. */
#ifndef TALLYTRACE_RECORD_STACKS_H
#define TALLYTRACE_RECORD_STACKS_H

#include <stdbool.h>
#include <stdint.h>

#include <tallytrace.h>

#include "record/plan.h"

/*
 * Sets the stacks of the events that are enabled next, and returns true if they get any. @own has
 * those events' terms, which overrule the plan; NULL asks for no stacks. @flags are added to those
 * for tallytrace_channel_set_stacks().
 */
bool stacks_choose(struct tallytrace_channel *channel, const struct plan *plan,
		   const struct call_graph *own, unsigned int flags);
bool stacks_are_chosen(const struct plan *plan);
/* Returns the most bytes of a stack that one event copies. */
uint32_t stacks_largest_copy(const struct plan *plan);

#endif

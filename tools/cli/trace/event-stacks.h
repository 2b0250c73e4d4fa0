/* SPDX-License-Identifier: MIT */
/*
 * The call stacks in an event, as they were recorded. They are fields after its payload if it was
 * chosen with --call-graph, and contexts of its channel with -g or with lttng's callstack-kernel and
 * callstack-user.
 */
#ifndef TALLYTRACE_TRACE_EVENT_STACKS_H
#define TALLYTRACE_TRACE_EVENT_STACKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <babeltrace2/babeltrace.h>

enum stack_array {
	STACK_KERNEL,
	STACK_USER,
	STACK_REGS,
	STACK_COPY,
	STACK_ARRAYS
};

/* Where the events of one type have their stacks. Each int is a place in a structure, or -1. */
struct stack_fields {
	bool present, in_payload;
	int arrays[STACK_ARRAYS];
	int link, cut;
};

/* <tallytrace/abi.h> describes these. */
struct event_stacks {
	const uint64_t *arrays[STACK_ARRAYS];
	size_t lengths[STACK_ARRAYS];
	uint64_t link; /* or 0 */
	unsigned int cut; /* enum tallytrace_abi_cut_flags */
	uint64_t words[];
};

void stack_fields_find(struct stack_fields *fields, const struct bt_event_class *class);
/* Returns the bytes that event_stacks_copy() needs, which is 0 if the stacks are empty. */
size_t event_stacks_size(const struct stack_fields *fields, const struct bt_event *event);
void event_stacks_copy(struct event_stacks *stacks, const struct stack_fields *fields,
		       const struct bt_event *event);

#endif

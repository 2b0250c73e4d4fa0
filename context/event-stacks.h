/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stacks of chosen events, which TALLYTRACE_IOC_STACKS asks for. Unlike a channel's contexts,
 * they follow the payload, so that the channel's other events pay nothing for them.
 */
#ifndef TALLYTRACE_CONTEXT_EVENT_STACKS_H
#define TALLYTRACE_CONTEXT_EVENT_STACKS_H

#include "context/context.h"

#define LTTNG_NR_EVENT_STACK_FIELDS 10

extern const struct ctf_field lttng_event_stack_fields[LTTNG_NR_EVENT_STACK_FIELDS];

/* What one record will hold. Zeros stand for a record that has the fields, but no stacks. */
struct lttng_event_stacks {
	unsigned int walked; /* a bit for each enum lttng_stack_kind that is in the frame */
	struct pt_regs *regs; /* the program's, if its stack is to be copied */
	size_t copy_size;
	u64 link;
	u8 cut; /* enum tallytrace_abi_cut_flags */
};

/* In a probe. Walks the stacks that @flags name, and finds how much there is to copy. */
void lttng_event_stacks_take(struct lttng_event_stacks *stacks, struct lttng_frame *frame,
			     u32 flags, u32 copy_size);
size_t lttng_event_stacks_size(const struct lttng_event_stacks *stacks,
			       const struct lttng_frame *frame);
/* Copies the program's stack straight into the record, since a frame has no room for it. */
void lttng_event_stacks_write(const struct lttng_event_stacks *stacks,
			      const struct lttng_frame *frame, u8 *out);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* A channel's context fields, laid out as they are added, and written into each of its records. */
#ifndef TALLYTRACE_CONTEXT_CONTEXT_H
#define TALLYTRACE_CONTEXT_CONTEXT_H

#include "counter/view.h"
#include "ctf/put.h"

#define LTTNG_MAX_CONTEXT_FIELDS 128
/* Each counter field needs a bit in a packet's "counter_gaps". */
#define LTTNG_MAX_COUNTER_FIELDS 64

struct lttng_counter_field;

/* A step writes one context. Those below LTTNG_NR_VALUES write that value of the frame. */
enum lttng_context_step {
	LTTNG_PUT_END = LTTNG_NR_VALUES,
	LTTNG_PUT_STACK, /* plus its kind */
	LTTNG_PUT_SIMPLE = LTTNG_PUT_STACK + LTTNG_NR_STACKS, /* plus its type */
};

struct lttng_contexts {
	u64 values; /* what its counters need of a frame */
	unsigned int fixed_size;
	unsigned int stacks; /* a bit for each enum lttng_stack_kind */
	u8 steps[LTTNG_MAX_CONTEXT_FIELDS + 1];

	unsigned int nr_steps;
	unsigned int nr_fields;
	unsigned int nr_counter_fields;
	struct ctf_field fields[LTTNG_MAX_CONTEXT_FIELDS];
	struct lttng_counter_field *counter_fields[LTTNG_MAX_COUNTER_FIELDS];
};

/* @contexts must be zeroed. */
void lttng_contexts_init(struct lttng_contexts *contexts);
/* Under lttng_lock. Adding is all or nothing. */
int lttng_contexts_add(struct lttng_contexts *contexts, u32 type);
/* The two halves of adding, for a context of @count fields that one @step writes. */
int lttng_contexts_check_room(const struct lttng_contexts *contexts, const struct ctf_field *fields,
			      unsigned int count);
void lttng_contexts_append(struct lttng_contexts *contexts, const struct ctf_field *fields,
			   unsigned int count, u8 step);

/* Returns the registers with which the current task entered the kernel, or NULL if it has none. */
struct pt_regs *lttng_user_regs(void);
/* Returns the bytes that the entries of those stacks take. */
size_t lttng_stacks_capture(struct lttng_frame *frame, unsigned int kinds);
u8 *lttng_stack_write(const struct lttng_stack *stack, u8 *out);
u8 *lttng_simple_context_write(u32 type, struct lttng_frame *frame, u8 *out);

static __always_inline size_t lttng_stacks_size(const struct lttng_contexts *contexts,
						struct lttng_frame *frame)
{
	return unlikely(contexts->stacks) ? lttng_stacks_capture(frame, contexts->stacks) : 0;
}

/* The frame must have the stacks, from lttng_stacks_size(), and the counters' values. */
static __always_inline u8 *lttng_contexts_write(const struct lttng_contexts *contexts,
						struct lttng_frame *frame, u8 *out)
{
	for (const u8 *steps = contexts->steps;;) {
		unsigned long step = *steps++;

		/* The commonest contexts are written with no call. */
		if (likely(step < LTTNG_NR_VALUES))
			out = lttng_put_u64(out, frame->values[step]);
		else if (likely(step == LTTNG_PUT_END))
			return out;
		else if (step == LTTNG_PUT_SIMPLE + LTTNG_CONTEXT_TID)
			out = lttng_put_u32(out, current->pid);
		else if (step == LTTNG_PUT_SIMPLE + LTTNG_CONTEXT_PID)
			out = lttng_put_u32(out, current->tgid);
		else if (step == LTTNG_PUT_SIMPLE + LTTNG_CONTEXT_PROCNAME)
			out = lttng_put_comm(out, current->comm);
		else if (step < LTTNG_PUT_SIMPLE)
			out = lttng_stack_write(&frame->stacks[step - LTTNG_PUT_STACK], out);
		else
			out = lttng_simple_context_write(step - LTTNG_PUT_SIMPLE, frame, out);
	}
}

#endif

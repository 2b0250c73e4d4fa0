/* SPDX-License-Identifier: GPL-2.0-only */
/* A channel's context fields, laid out as they are added, and written into each of its records. */
#ifndef TALLYTRACE_CONTEXT_CONTEXT_H
#define TALLYTRACE_CONTEXT_CONTEXT_H

#include "context/view.h"
#include "ctf/put.h"

#define LTTNG_MAX_CONTEXT_FIELDS 128
/* The bits of a packet's "counter_gaps". */
#define LTTNG_MAX_COUNTER_FIELDS 64

/* The commonest contexts are written in line, with no call. */
enum lttng_context_action {
	LTTNG_PUT_CPU_VIEW = TALLYTRACE_ABI_VIEW_CPU,
	LTTNG_PUT_THREAD_VIEW = TALLYTRACE_ABI_VIEW_THREAD,
	LTTNG_PUT_CALL_VIEW = TALLYTRACE_ABI_VIEW_CALL,
	LTTNG_PUT_TID,
	LTTNG_PUT_PID,
	LTTNG_PUT_PROCNAME,
	LTTNG_PUT_STACK,
	LTTNG_PUT_SIMPLE,
};

struct lttng_context_step {
	u8 action;
	u8 slot; /* of a view; the kind of a stack; the type of a simple context */
	u8 index;
};

struct lttng_counter_field {
	struct lttng_view view;
	struct lttng_gaps_seen __percpu *seen;
	char name[LTTNG_NAME_LEN];
};

/* All zeroes is "none". */
struct lttng_contexts {
	u64 counters; /* their slots */
	unsigned int fixed_size;
	unsigned int stacks; /* a bit for each enum lttng_stack_kind */
	unsigned int nr_steps;
	struct lttng_context_step steps[LTTNG_MAX_CONTEXT_FIELDS];

	unsigned int nr_fields;
	unsigned int nr_counter_fields;
	struct ctf_field fields[LTTNG_MAX_CONTEXT_FIELDS];
	struct lttng_counter_field *counter_fields[LTTNG_MAX_COUNTER_FIELDS];
};

/* Under lttng_lock. Adding is all or nothing. */
int lttng_contexts_add(struct lttng_contexts *contexts, u32 type);
int lttng_contexts_add_counter(struct lttng_contexts *contexts,
			       const struct tallytrace_abi_context *request);
void lttng_contexts_free(struct lttng_contexts *contexts);

/* Returns the bytes that the entries of those stacks take. */
size_t lttng_stacks_capture(struct lttng_frame *frame, unsigned int kinds);
u8 *lttng_stack_write(const struct lttng_stack *stack, u8 *out);
u8 *lttng_simple_context_write(u32 type, struct lttng_frame *frame, u8 *out);

static __always_inline size_t lttng_contexts_size(const struct lttng_contexts *contexts,
						  struct lttng_frame *frame)
{
	if (unlikely(contexts->stacks))
		return contexts->fixed_size + lttng_stacks_capture(frame, contexts->stacks);
	return contexts->fixed_size;
}

/* The size must have been taken, and the counters sampled. */
static __always_inline u8 *lttng_contexts_write(const struct lttng_contexts *contexts,
						struct lttng_frame *frame, u8 *out)
{
	const struct lttng_context_step *step = contexts->steps;

	for (unsigned int left = contexts->nr_steps; left; left--, step++) {
		if (likely(step->action == LTTNG_PUT_CPU_VIEW))
			out = lttng_put_u64(out, frame->counter_values[step->slot]);
		else if (step->action == LTTNG_PUT_THREAD_VIEW)
			out = lttng_put_u64(out,
					    lttng_thread_value(frame, step->slot, step->index));
		else if (step->action == LTTNG_PUT_CALL_VIEW)
			out = lttng_put_u64(out, lttng_call_value(frame, step->slot, step->index));
		else if (step->action == LTTNG_PUT_TID)
			out = lttng_put_u32(out, current->pid);
		else if (step->action == LTTNG_PUT_PID)
			out = lttng_put_u32(out, current->tgid);
		else if (step->action == LTTNG_PUT_PROCNAME)
			out = lttng_put_comm(out, current->comm);
		else if (step->action == LTTNG_PUT_STACK)
			out = lttng_stack_write(&frame->stacks[step->slot], out);
		else
			out = lttng_simple_context_write(step->slot, frame, out);
	}
	return out;
}

#endif

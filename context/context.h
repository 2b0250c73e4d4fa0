/* SPDX-License-Identifier: GPL-2.0-only */
/* A channel's context fields, laid out as they are added, and written into each of its records. */
#ifndef TALLYTRACE_CONTEXT_CONTEXT_H
#define TALLYTRACE_CONTEXT_CONTEXT_H

#include "base/cgroup.h"
#include "counter/view.h"
#include "ctf/put.h"

#define LTTNG_MAX_CONTEXT_FIELDS 128
/* Each counter field needs a bit in a packet's "counter_gaps". */
#define LTTNG_MAX_COUNTER_FIELDS 64

struct lttng_counter_field;

/* A step writes one context. */
enum lttng_context_step {
	LTTNG_PUT_END,
	LTTNG_PUT_STACK, /* plus its kind */
	LTTNG_PUT_SIMPLE = LTTNG_PUT_STACK + LTTNG_NR_STACKS, /* plus its index */
	LTTNG_PUT_VALUE = BIT(7), /* plus its place among the frame's values */
};

/* A run is this many values that lie side by side, both in a frame and in a record. */
#define LTTNG_RUN_LENGTH 3
/* One for each view. */
#define LTTNG_MAX_RUNS 3

struct lttng_contexts {
	u64 values; /* what its counters need of a frame */
	unsigned int fixed_size;
	unsigned int stacks; /* a bit for each enum lttng_stack_kind */
	bool need_calls; /* a step cannot be written in line */
	/*
	 * Most channels begin with some of these, which take no steps: the tid, pid and cgroup_id that
	 * `tallytrace record` asks for, and then runs. A run is its offset in a frame, or 0.
	 */
	bool has_ids;
	u16 runs[LTTNG_MAX_RUNS];
	u8 steps[LTTNG_MAX_CONTEXT_FIELDS + 1];

	unsigned int nr_runs;
	unsigned int nr_steps;
	unsigned int nr_fields;
	unsigned int nr_counter_fields;
	struct ctf_field fields[LTTNG_MAX_CONTEXT_FIELDS];
	struct lttng_counter_field *counter_fields[LTTNG_MAX_COUNTER_FIELDS];
};

/* Under lttng_lock. @contexts starts out zeroed. Adding is all or nothing. */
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

static __always_inline u8 *lttng_put_ids(u8 *out, const struct task_struct *task)
{
	u32 tid = task->pid, pid = task->tgid, cgroup = lttng_task_cgroup_id(task);

	return lttng_put_u32(lttng_put_u32(lttng_put_u32(out, tid), pid), cgroup);
}

/* @may_call is as for lttng_contexts_write(). */
static __always_inline u8 *lttng_put_step(u8 *out, struct lttng_frame *frame, unsigned long step,
					  bool may_call)
{
	if (step & LTTNG_PUT_VALUE)
		return lttng_put_u64(out, frame->values[step - LTTNG_PUT_VALUE]);
	if (step == LTTNG_PUT_SIMPLE + LTTNG_CONTEXT_TID)
		return lttng_put_u32(out, current->pid);
	if (step == LTTNG_PUT_SIMPLE + LTTNG_CONTEXT_PID)
		return lttng_put_u32(out, current->tgid);
	if (!may_call || step == LTTNG_PUT_SIMPLE + LTTNG_CONTEXT_PROCNAME)
		return lttng_put_comm(out, current->comm);
	if (step < LTTNG_PUT_SIMPLE)
		return lttng_stack_write(&frame->stacks[step - LTTNG_PUT_STACK], out);
	return lttng_simple_context_write(step - LTTNG_PUT_SIMPLE, frame, out);
}

/*
 * The frame must have the stacks, from lttng_stacks_size(), and the counters' values. @may_call
 * is a constant, and can be false unless the contexts need calls.
 */
static __always_inline u8 *lttng_contexts_write(const struct lttng_contexts *contexts,
						struct lttng_frame *frame, u8 *out, bool may_call)
{
	if (contexts->has_ids)
		out = lttng_put_ids(out, current);
#pragma GCC unroll 3
	for (unsigned int i = 0; i < LTTNG_MAX_RUNS; i++) {
		unsigned long run = contexts->runs[i];

		if (!run)
			break;
		out = LTTNG_PUT_FIXED(out, (const u8 *)frame + run, LTTNG_RUN_LENGTH * sizeof(u64));
	}
	for (const u8 *step = contexts->steps; unlikely(*step); step++)
		out = lttng_put_step(out, frame, *step, may_call);
	return out;
}

#endif

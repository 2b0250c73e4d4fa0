// SPDX-License-Identifier: GPL-2.0-only
/* Adds context fields to a channel, within its limits. */
#include "base/lock.h"
#include "base/refusal.h"
#include "context/context.h"
#include "context/simple.h"
#include "ctf/names.h"

static const struct ctf_field stack_fields[LTTNG_NR_STACKS][2] = {
	{ CTF_SEQ(u32, unsigned long, "callstack_kernel", .base = 16) },
	{ CTF_SEQ(u32, unsigned long, "callstack_user", .base = 16) },
};

static_assert(LTTNG_PUT_SIMPLE + LTTNG_CGROUP_ID_INDEX < LTTNG_PUT_VALUE);
static_assert(offsetofend(struct lttng_frame, values) <= U16_MAX);

int lttng_contexts_check_room(const struct lttng_contexts *contexts, const struct ctf_field *fields,
			      unsigned int count)
{
	lockdep_assert_held(&lttng_lock);
	for (unsigned int i = 0; i < count; i++)
		if (ctf_name_taken(fields[i].name, contexts->fields, contexts->nr_fields))
			return -EEXIST;
	if (contexts->nr_fields + count > LTTNG_MAX_CONTEXT_FIELDS)
		return lttng_refuse(-ENOSPC, "a channel can have %d context fields at most",
				    LTTNG_MAX_CONTEXT_FIELDS);
	return 0;
}

/* Returns true if the three steps that there are so far need be none. */
static bool absorb_steps(struct lttng_contexts *contexts)
{
	const u8 *steps = contexts->steps;

	if (steps[0] == LTTNG_PUT_SIMPLE + LTTNG_CONTEXT_TID &&
	    steps[1] == LTTNG_PUT_SIMPLE + LTTNG_CONTEXT_PID &&
	    steps[2] == LTTNG_PUT_SIMPLE + LTTNG_CGROUP_ID_INDEX && !contexts->nr_runs) {
		contexts->has_ids = true;
		return true;
	}
	if (steps[0] < LTTNG_PUT_VALUE || steps[1] != steps[0] + 1 || steps[2] != steps[0] + 2 ||
	    contexts->nr_runs == LTTNG_MAX_RUNS)
		return false;
	contexts->runs[contexts->nr_runs++] = offsetof(struct lttng_frame, values) +
					      (steps[0] - LTTNG_PUT_VALUE) * sizeof(u64);
	return true;
}

/* The steps that lttng_put_step() has in line. */
static bool is_in_line(u8 step)
{
	return step >= LTTNG_PUT_VALUE || step == LTTNG_PUT_SIMPLE + LTTNG_CONTEXT_TID ||
	       step == LTTNG_PUT_SIMPLE + LTTNG_CONTEXT_PID ||
	       step == LTTNG_PUT_SIMPLE + LTTNG_CONTEXT_PROCNAME;
}

static void append_step(struct lttng_contexts *contexts, u8 step)
{
	contexts->steps[contexts->nr_steps++] = step;
	if (contexts->nr_steps == LTTNG_RUN_LENGTH && absorb_steps(contexts))
		contexts->nr_steps = 0;
	else
		contexts->need_calls |= !is_in_line(step);
	contexts->steps[contexts->nr_steps] = LTTNG_PUT_END;
}

void lttng_contexts_append(struct lttng_contexts *contexts, const struct ctf_field *fields,
			   unsigned int count, u8 step)
{
	append_step(contexts, step);
	for (unsigned int i = 0; i < count; i++) {
		contexts->fields[contexts->nr_fields++] = fields[i];
		contexts->fixed_size += ctf_fixed_size(&fields[i]);
	}
}

static int add_stack(struct lttng_contexts *contexts, enum lttng_stack_kind kind)
{
	int ret = lttng_contexts_check_room(contexts, stack_fields[kind], 2);

	if (ret)
		return ret;
	if (kind == LTTNG_STACK_KERNEL && !IS_ENABLED(CONFIG_STACKTRACE))
		return lttng_refuse(-ENOSYS, "this kernel cannot unwind its stack");
	lttng_contexts_append(contexts, stack_fields[kind], 2, LTTNG_PUT_STACK + kind);
	contexts->stacks |= BIT(kind);
	return 0;
}

int lttng_contexts_add(struct lttng_contexts *contexts, u32 type)
{
	u32 index = lttng_simple_context_index(type);
	const struct lttng_simple_context *simple;
	int ret;

	if (type == LTTNG_CONTEXT_CALLSTACK_KERNEL)
		return add_stack(contexts, LTTNG_STACK_KERNEL);
	if (type == LTTNG_CONTEXT_CALLSTACK_USER)
		return add_stack(contexts, LTTNG_STACK_USER);
	simple = lttng_simple_context(index);
	if (IS_ERR(simple))
		return lttng_refuse(PTR_ERR(simple), "context type %u is %s", type,
				    PTR_ERR(simple) == -ENOSYS ? "not in this kernel" : "unknown");
	ret = lttng_contexts_check_room(contexts, &simple->field, 1);
	if (ret)
		return ret;
	lttng_contexts_append(contexts, &simple->field, 1, LTTNG_PUT_SIMPLE + index);
	return 0;
}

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

void lttng_contexts_init(struct lttng_contexts *contexts)
{
	contexts->steps[0] = LTTNG_PUT_END;
}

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

void lttng_contexts_append(struct lttng_contexts *contexts, const struct ctf_field *fields,
			   unsigned int count, u8 step)
{
	contexts->steps[contexts->nr_steps++] = step;
	contexts->steps[contexts->nr_steps] = LTTNG_PUT_END;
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

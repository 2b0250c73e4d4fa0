// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "base/refusal.h"
#include "context/simple.h"
#include "ctf/names.h"
#include "lttng-events.h"

static const struct ctf_field stack_fields[LTTNG_NR_STACKS][2] = {
	{ CTF_SEQ(u32, unsigned long, "callstack_kernel", .base = 16) },
	{ CTF_SEQ(u32, unsigned long, "callstack_user", .base = 16) },
};

void lttng_contexts_init(struct lttng_contexts *contexts)
{
	contexts->steps[0] = LTTNG_PUT_END;
}

static int check_room(const struct lttng_contexts *contexts, const struct ctf_field *fields,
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

static void append(struct lttng_contexts *contexts, const struct ctf_field *fields,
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
	int ret = check_room(contexts, stack_fields[kind], 2);

	if (ret)
		return ret;
	if (kind == LTTNG_STACK_KERNEL && !IS_ENABLED(CONFIG_STACKTRACE))
		return lttng_refuse(-ENOSYS, "this kernel cannot unwind its stack");
	append(contexts, stack_fields[kind], 2, LTTNG_PUT_STACK + kind);
	contexts->stacks |= BIT(kind);
	return 0;
}

int lttng_contexts_add(struct lttng_contexts *contexts, u32 type)
{
	const struct lttng_simple_context *simple;
	int ret;

	if (type == LTTNG_CONTEXT_CALLSTACK_KERNEL)
		return add_stack(contexts, LTTNG_STACK_KERNEL);
	if (type == LTTNG_CONTEXT_CALLSTACK_USER)
		return add_stack(contexts, LTTNG_STACK_USER);
	simple = lttng_simple_context(type);
	if (IS_ERR(simple))
		return lttng_refuse(PTR_ERR(simple), "context type %u is %s", type,
				    PTR_ERR(simple) == -ENOSYS ? "not in this kernel" : "unknown");
	ret = check_room(contexts, &simple->field, 1);
	if (ret)
		return ret;
	append(contexts, &simple->field, 1, LTTNG_PUT_SIMPLE + type);
	return 0;
}

static int open_field(struct lttng_contexts *contexts, struct lttng_counter_field *field,
		      const struct tallytrace_abi_context *request, const struct lttng_spec *spec)
{
	const struct ctf_field described = CTF_INT(u64, field->name);
	struct lttng_view *view = &field->view;
	int ret;

	if (strscpy(field->name, request->name, sizeof(field->name)) <= 0)
		return lttng_refuse(-EINVAL, "a counter's name has from 1 to %d bytes",
				    LTTNG_NAME_LEN - 1);
	ctf_clean_name(field->name);
	ret = check_room(contexts, &described, 1);
	if (ret)
		return ret;
	if (contexts->nr_counter_fields == LTTNG_MAX_COUNTER_FIELDS)
		return lttng_refuse(-ENOSPC, "a channel can have %d counter fields at most",
				    LTTNG_MAX_COUNTER_FIELDS);
	if (request->view > TALLYTRACE_ABI_VIEW_CALL)
		return lttng_refuse(-EINVAL, "counter view %u is unknown", request->view);
	ret = lttng_view_open(view, spec, request->view, field->name);
	if (ret)
		return ret;
	append(contexts, &described, 1, lttng_view_value(view));
	contexts->counter_fields[contexts->nr_counter_fields++] = field;
	contexts->values |= lttng_view_needs(view);
	return 0;
}

static void free_field(struct lttng_counter_field *field)
{
	free_percpu(field->seen);
	kfree(field);
}

int lttng_contexts_add_counter(struct lttng_contexts *contexts,
			       const struct tallytrace_abi_context *request,
			       const struct lttng_spec *spec)
{
	struct lttng_counter_field *field = kzalloc(sizeof(*field), GFP_KERNEL);
	int ret;

	if (!field)
		return -ENOMEM;
	field->seen = alloc_percpu(struct lttng_gaps_seen);
	ret = field->seen ? open_field(contexts, field, request, spec) : -ENOMEM;
	if (ret)
		free_field(field);
	return ret;
}

const struct lttng_counter_field *lttng_contexts_find_counter(const struct lttng_contexts *contexts,
							      const char *name)
{
	lockdep_assert_held(&lttng_lock);
	for (unsigned int i = 0; i < contexts->nr_counter_fields; i++)
		if (!strcmp(contexts->counter_fields[i]->name, name))
			return contexts->counter_fields[i];
	return NULL;
}

void lttng_contexts_name_at_switch(const struct lttng_contexts *contexts, struct ctf_text *names)
{
	for (unsigned int i = 0; i < contexts->nr_counter_fields; i++) {
		const struct lttng_counter_field *field = contexts->counter_fields[i];

		if (lttng_counter_spec(field->view.slot)->flags & TALLYTRACE_ABI_AT_SWITCH)
			ctf_printf(names, "%s%s", names->length ? " " : "", field->name);
	}
}

void lttng_contexts_free(struct lttng_contexts *contexts)
{
	for (unsigned int i = 0; i < contexts->nr_counter_fields; i++) {
		lttng_view_close(&contexts->counter_fields[i]->view);
		free_field(contexts->counter_fields[i]);
	}
}

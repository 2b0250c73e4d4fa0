// SPDX-License-Identifier: GPL-2.0-only
/* Opens the counters that bytecode names, and reads contexts for it. */
#include <linux/slab.h>

#include "base/refusal.h"
#include "context/counters.h"
#include "context/simple.h"
#include "event/variable.h"

struct variable {
	struct list_head node;
	struct lttng_view view;
	char name[];
};

struct opening {
	struct list_head *variables;
	const struct lttng_contexts *contexts;
};

static const struct variable *find_opened(const struct list_head *variables, const char *name)
{
	const struct variable *variable;

	list_for_each_entry(variable, variables, node)
		if (!strcmp(variable->name, name))
			return variable;
	return NULL;
}

/* Returns the kind of view that @name stands for, or -ENOENT if it is not a counter's. */
static int resolve(const char *name, const struct lttng_contexts *contexts, struct lttng_spec *spec)
{
	/* The index is the kind of view. The last is LTTng's older spelling of the CPU view. */
	static const char *const prefixes[] = { "perf_cpu_", "perf_thread_", "perf_call_",
						"perf_" };
	const struct lttng_counter_field *field =
		contexts ? lttng_contexts_find_counter(contexts, name) : NULL;

	if (field) {
		*spec = *lttng_counter_spec(field->view.slot);
		return field->view.kind;
	}
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		size_t length = str_has_prefix(name, prefixes[i]);

		if (length && lttng_spec_from_name(spec, name + length))
			return i <= TALLYTRACE_ABI_VIEW_CALL ? i : TALLYTRACE_ABI_VIEW_CPU;
	}
	if (!str_has_prefix(name, "perf_"))
		return -ENOENT;
	return lttng_refuse(-EINVAL,
			    "$ctx.%.64s is not a generic counter or a field of the channel", name);
}

static int open_variable(const char *name, void *data)
{
	const struct opening *opening = data;
	size_t size = strlen(name) + 1;
	struct variable *variable;
	struct lttng_spec spec;
	int kind, ret;

	if (find_opened(opening->variables, name))
		return 0;
	kind = resolve(name, opening->contexts, &spec);
	if (kind < 0)
		return kind == -ENOENT ? 0 : kind;
	variable = kmalloc(struct_size(variable, name, size), GFP_KERNEL);
	if (!variable)
		return -ENOMEM;
	memcpy(variable->name, name, size);
	ret = lttng_view_open(&variable->view, &spec, kind, name);
	if (ret)
		kfree(variable);
	else
		list_add_tail(&variable->node, opening->variables);
	return ret;
}

int lttng_variables_open(struct list_head *variables, const struct filter_code *code,
			 const struct lttng_contexts *contexts)
{
	struct opening opening = { variables, contexts };
	const struct list_head *last = variables->prev;
	int ret = filter_code_each_variable(code, open_variable, &opening);

	if (ret)
		lttng_variables_close(variables, last);
	return ret;
}

void lttng_variables_close(struct list_head *variables, const struct list_head *keep)
{
	while (variables->prev != keep) {
		struct variable *variable = list_last_entry(variables, struct variable, node);

		lttng_view_close(&variable->view);
		list_del(&variable->node);
		kfree(variable);
	}
}

static void read_view(void *value, struct lttng_frame *frame, unsigned long arg)
{
	const struct lttng_view *view = (const struct lttng_view *)arg;

	lttng_views_read(frame, lttng_view_needs(view));
	lttng_put_u64(value, frame->values[lttng_view_value(view)]);
}

bool lttng_find_variable(const char *name, void *data, struct filter_variable *found)
{
	static const struct ctf_field counter_field = CTF_INT(u64, "counter");
	const struct variable *variable = find_opened(data, name);
	const struct lttng_simple_context *simple;

	if (variable) {
		*found = (struct filter_variable){ &counter_field, read_view,
						   (unsigned long)&variable->view };
		return true;
	}
	simple = lttng_simple_context_named(name);
	if (simple)
		*found = (struct filter_variable){ &simple->field, simple->read, simple->arg };
	return simple;
}

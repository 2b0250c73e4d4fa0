// SPDX-License-Identifier: GPL-2.0-only
/* Opens the counters and elapsed times that bytecode names, and reads contexts for it. */
#include <linux/slab.h>

#include "base/refusal.h"
#include "context/counters.h"
#include "context/simple.h"
#include "counter/growth.h"
#include "event/variable.h"

struct variable {
	struct list_head node;
	bool grows; /* it is @growth, and not @view */
	union {
		struct lttng_view view;
		struct lttng_growth growth;
	};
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

/* The next two return this, an error, or 0 if @name is not of their kind. */
#define OPENED 1

static int open_growth(struct lttng_growth *growth, const char *name)
{
	/* The call view serves for a call's counters. */
	static const struct {
		const char *elapsed, *prefix;
	} kinds[] = {
		[LTTNG_GROWTH_IN_CALL] = { "call_elapsed" },
		[LTTNG_GROWTH_IN_SPAN] = { "span_elapsed", "perf_span_" },
		[LTTNG_GROWTH_IN_FUNCTION] = { "function_elapsed", "perf_function_" },
	};
	struct lttng_spec spec;

	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		size_t length = kinds[kind].prefix ? str_has_prefix(name, kinds[kind].prefix) : 0;

		if (!strcmp(name, kinds[kind].elapsed))
			return lttng_growth_open(growth, kind, NULL, name) ?: OPENED;
		if (length && lttng_spec_from_name(&spec, name + length))
			return lttng_growth_open(growth, kind, &spec, name) ?: OPENED;
	}
	return 0;
}

static int open_view(struct lttng_view *view, const char *name,
		     const struct lttng_contexts *contexts)
{
	/* The index is the kind of view. The last is LTTng's older spelling of the CPU view. */
	static const char *const prefixes[] = { "perf_cpu_", "perf_thread_", "perf_call_",
						"perf_" };
	const struct lttng_counter_field *field =
		contexts ? lttng_contexts_find_counter(contexts, name) : NULL;
	struct lttng_spec spec;

	if (field) {
		spec = *lttng_counter_spec(field->view.slot);
		return lttng_view_open(view, &spec, field->view.kind, name) ?: OPENED;
	}
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		size_t kind = i <= TALLYTRACE_ABI_VIEW_CALL ? i : TALLYTRACE_ABI_VIEW_CPU;
		size_t length = str_has_prefix(name, prefixes[i]);

		if (length && lttng_spec_from_name(&spec, name + length))
			return lttng_view_open(view, &spec, kind, name) ?: OPENED;
	}
	return 0;
}

static int open_variable(const char *name, void *data)
{
	const struct opening *opening = data;
	size_t size = strlen(name) + 1;
	struct variable *variable;
	int ret;

	if (find_opened(opening->variables, name))
		return 0;
	variable = kmalloc(struct_size(variable, name, size), GFP_KERNEL);
	if (!variable)
		return -ENOMEM;
	memcpy(variable->name, name, size);
	ret = open_view(&variable->view, name, opening->contexts);
	variable->grows = !ret;
	ret = ret ?: open_growth(&variable->growth, name);
	if (ret == OPENED) {
		list_add_tail(&variable->node, opening->variables);
		return 0;
	}
	kfree(variable);
	if (ret || !str_has_prefix(name, "perf_"))
		return ret;
	return lttng_refuse(-EINVAL,
			    "$ctx.%.64s is not a generic counter or a field of the channel", name);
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

		if (variable->grows)
			lttng_growth_close(&variable->growth);
		else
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

static void read_growth(void *value, struct lttng_frame *frame, unsigned long arg)
{
	lttng_put_u64(value, lttng_growth_read((const struct lttng_growth *)arg, frame));
}

bool lttng_find_variable(const char *name, void *data, struct filter_variable *found)
{
	static const struct ctf_field counter_field = CTF_INT(u64, "counter");
	const struct variable *variable = find_opened(data, name);
	const struct lttng_simple_context *simple;

	if (variable) {
		/* The members of the union have one address. */
		*found = (struct filter_variable){ &counter_field,
						   variable->grows ? read_growth : read_view,
						   (unsigned long)&variable->view };
		return true;
	}
	simple = lttng_simple_context_named(name);
	if (simple)
		*found = (struct filter_variable){ &simple->field, simple->read, simple->arg };
	return simple;
}

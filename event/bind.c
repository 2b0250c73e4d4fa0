// SPDX-License-Identifier: GPL-2.0-only
/* Tells filter/ which fields, contexts and arguments an event has, so that it can bind code. */
#include "event/bind.h"
#include "event/variable.h"

static struct filter_program *bind(const struct filter_code *code, struct lttng_enabler *enabler,
				   const struct lttng_event *event, struct filter_reason *why)
{
	const struct lttng_source_ops *ops = event->source->ops;
	const struct filter_symbols symbols = {
		.fields = event->source->desc->fields,
		.nr_fields = event->source->desc->nr_fields,
		.find_variable = lttng_find_variable,
		.data = &enabler->variables,
		.find_argument = ops && enabler->sees_arguments ? ops->find_argument : NULL,
		.source = event->source,
	};

	return filter_bind(code, &symbols, why);
}

int lttng_try_bind(const struct filter_code *code, struct lttng_enabler *enabler,
		   const struct lttng_event *event, struct filter_program **program)
{
	struct filter_reason why;
	struct filter_program *bound = bind(code, enabler, event, &why);

	*program = IS_ERR(bound) ? NULL : bound;
	return bound == ERR_PTR(-ENOMEM) ? -ENOMEM : 0;
}

void lttng_bind_explain(struct lttng_enabler *enabler, const struct lttng_event *event,
			struct filter_reason *why)
{
	struct filter_program *program;

	lockdep_assert_held(&lttng_lock);
	strscpy(why->text, "no memory to say why", sizeof(why->text));
	program = bind(enabler->filter, enabler, event, why);
	if (!IS_ERR(program))
		filter_program_destroy(program);
}

/* SPDX-License-Identifier: GPL-2.0-only */
/* Fits an enabler's bytecode to the fields of one event. All under lttng_lock. */
#ifndef TALLYTRACE_EVENT_BIND_H
#define TALLYTRACE_EVENT_BIND_H

#include "event/enabler.h"

/* Code that does not fit the event is no error: it leaves *@program NULL. */
int lttng_try_bind(const struct filter_code *code, struct lttng_enabler *enabler,
		   const struct lttng_event *event, struct filter_program **program);
/* Says why the enabler's filter does not fit @event. */
void lttng_bind_explain(struct lttng_enabler *enabler, const struct lttng_event *event,
			struct filter_reason *why);

#endif

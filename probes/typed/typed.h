/* SPDX-License-Identifier: GPL-2.0-only */
/* Typed probes: those that take a tracepoint's own arguments. A probe's data is its source. */
#ifndef TALLYTRACE_PROBES_TYPED_TYPED_H
#define TALLYTRACE_PROBES_TYPED_TYPED_H

#include "base/tracepoint.h"
#include "lttng-events.h"

struct lttng_typed {
	struct lttng_source source;
	struct lttng_event_desc desc; /* its alias is the tracepoint's name */
	void *probe; /* NULL if it does not fit this kernel */
	struct tracepoint *tracepoint; /* set if the source is offered */
};

/* A tracepoint whose prototype differs between kernels has an entry for each form. */
#define LTTNG_TYPED(kernel_name, name, fields, function)                 \
	{                                                                \
		.desc = LTTNG_DESC(name, fields, .alias = #kernel_name), \
		.probe = LTTNG_PROBE_IF_IT_FITS(kernel_name, function),  \
	}

struct lttng_typed_group {
	struct lttng_typed *events;
	unsigned int count;
	unsigned int flags; /* more flags for each source */
};

extern const struct lttng_typed_group lttng_block_probes, lttng_cgroup_probes, lttng_irq_probes,
	lttng_net_probes, lttng_power_probes, lttng_sched_probes, lttng_timer_probes;

#define LTTNG_COMM(name) CTF_TEXT(name, TASK_COMM_LEN)

bool lttng_typed_serves(const struct tracepoint *tracepoint);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* What the probes that classes.c generates share with trace-event.c. */
#ifndef TALLYTRACE_PROBES_TRACE_EVENT_GENERATED_H
#define TALLYTRACE_PROBES_TRACE_EVENT_GENERATED_H

#include <linux/trace_events.h>

/* The largest raw record. */
#define LTTNG_GENERATED_MAX 8192

/* One of the kernel's event classes, as its headers had it when the module was built. */
struct lttng_generated_class {
	void *probe;
	const struct trace_event_fields *fields;
};

/* Returns the class of the tracepoint @name, or NULL. Only the probe outlives the module's init. */
const struct lttng_generated_class *lttng_generated_class_of(const char *name);

/* A probe's data is its source. This returns room for the raw record, or NULL if none is wanted. */
void *lttng_generated_begin(void *source);
/* @size is over LTTNG_GENERATED_MAX if the record was not written, and it is then lost. */
void lttng_generated_end(void *raw, unsigned int size);

#endif

/* SPDX-License-Identifier: MIT */
/* Reads a trace's metadata: which events and contexts it has, and where their fields are. */
#ifndef TALLYTRACE_TRACE_SCHEMA_H
#define TALLYTRACE_TRACE_SCHEMA_H

#include <stdbool.h>
#include <stddef.h>

#include <babeltrace2/babeltrace.h>
#include <glib.h>

#include "trace/event.h"
#include "trace/facts.h"
#include "trace/metrics.h"

/* Each int is a field's place in its structure, or -1. */
struct channel {
	const struct bt_stream_class *class;
	int cpu_id, counter_gaps; /* in the packet's context */
	int tid, pid, procname;
	int vpid, pid_ns, cgroup;
	bool old_calls; /* system calls have the names that they had before LTTng 2.6 */
	bool has[EVENT_KINDS];
	size_t counters; /* fields with a CPU's total */
	/* The rest is set only for the charged channel, and goes by metric. */
	int cpu_views[METRICS_MAX], call_views[METRICS_MAX];
	const char *fields[METRICS_MAX]; /* the names of @cpu_views */
	unsigned int gap_bits[METRICS_MAX];
};

struct schema {
	GPtrArray *channels;
	GPtrArray *types; /* of struct event_type */
	GHashTable *type_index; /* from an event's class to its type */
	/* Each channel of lttng-modules has counters of its own, so only one can be charged. */
	struct channel *charged;
};

/* Returns false after an error message, if this is not a trace of a kernel that we can read. */
bool schema_read(struct schema *schema, const struct bt_trace *trace, const char *folder,
		 struct trace_facts *facts, GPtrArray *notes);
void schema_clear(struct schema *schema);

/* Returns the metric that is read from the field of exactly this name, or -1. */
int channel_metric(const struct channel *channel, const char *field);
const struct channel *schema_channel(const struct schema *schema,
				     const struct bt_stream_class *class);
struct event_type *schema_type(const struct schema *schema, const struct bt_event_class *class);

#endif

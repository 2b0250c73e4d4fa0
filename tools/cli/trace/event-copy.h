/* SPDX-License-Identifier: MIT */
/*
 * Copies what the reports use of an event, as soon as it is decoded. libbabeltrace2's own form takes
 * kilobytes, so the events that wait in the streams of a large machine would not fit in any cache.
 */
#ifndef TALLYTRACE_TRACE_EVENT_COPY_H
#define TALLYTRACE_TRACE_EVENT_COPY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <babeltrace2/babeltrace.h>

#include "trace/event.h"
#include "trace/schema.h"

/* A copy is one allocation, with its texts at the end. */
struct event_copy {
	struct event_type *type; /* NULL if the schema lacks it */
	int32_t tid, pid, vpid;
	uint32_t pid_ns, cgroup;
	const char *procname; /* NULL if the channel lacks it */
	struct event_stacks *stacks; /* or NULL */
	const char *details; /* NULL unless they were asked for */
	union {
		int64_t number;
		const char *text;
	} slots[EVENT_SLOTS];
	/*
	 * In the charged channel, these are the CPU's totals by metric. With @details, the call's
	 * counts follow.
	 */
	uint64_t values[];
};

/* @width is the number of metrics. */
struct event_copy *event_copy(const struct schema *schema, const struct bt_event *event,
			      size_t width, bool details);

/* Returns the integer at @place in a structure. */
uint64_t member_integer(const struct bt_field *structure, int place);

#endif

/* SPDX-License-Identifier: MIT */
/* A decoded event: its kind, and the fields of that kind that the reports use. */
#ifndef TALLYTRACE_TRACE_EVENT_H
#define TALLYTRACE_TRACE_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <babeltrace2/babeltrace.h>

#include "trace/event-stacks.h"

#define NO_TID	    (-1)
#define EVENT_SLOTS 6

enum event_kind {
	EVENT_OTHER,
	EVENT_SWITCH,
	EVENT_WAKEUP,
	EVENT_MIGRATE,
	EVENT_TIMER_ENTRY, /* an hrtimer expires */
	EVENT_TIMER_EXIT,
	EVENT_DISK_DONE, /* a block device has completed a request */
	EVENT_FORK,
	EVENT_EXEC,
	EVENT_EXIT,
	EVENT_STATE,
	EVENT_GAP,
	EVENT_SAMPLE,
	EVENT_CGROUP, /* one has been made or removed */
	EVENT_FUNCTION_ENTRY, /* of a return probe */
	EVENT_FUNCTION_EXIT,
	/* From here to EVENT_SPAN_END, the context's tid is that of the thread on the CPU. */
	EVENT_CALL_ENTRY,
	EVENT_CALL_EXIT,
	EVENT_IRQ_ENTRY,
	EVENT_IRQ_EXIT,
	EVENT_SOFTIRQ_ENTRY,
	EVENT_SOFTIRQ_EXIT,
	EVENT_MARK,
	EVENT_SPAN_BEGIN,
	EVENT_SPAN_END,
	/* The reader makes these two up from packets. They are not records, and so have no type. */
	EVENT_PACKET,
	EVENT_LOSS,
	EVENT_KINDS
};

/*
 * A slot is where an event of some kind keeps one of its fields, for event_number() and
 * event_text().
 */
enum {
	SWITCH_PREV_NAME,
	SWITCH_PREV_TID,
	SWITCH_PREV_STATE,
	SWITCH_NEXT_NAME,
	SWITCH_NEXT_TID,
	SWITCH_NEXT_PRIO
};
enum {
	WAKEUP_TID,
	WAKEUP_CPU
};
enum {
	MIGRATE_TID,
	MIGRATE_FROM,
	MIGRATE_TO
};
enum {
	FORK_PARENT_TID,
	FORK_PARENT_PID,
	FORK_CHILD_NAME,
	FORK_CHILD_TID,
	FORK_CHILD_PID
};
enum {
	EXEC_TID,
	EXEC_OLD_TID,
	EXEC_FILE
};
enum {
	STATE_TID,
	STATE_PID,
	STATE_NAME,
	STATE_TYPE,
	STATE_CPU
};
enum {
	GAP_COUNTER,
	GAP_NUMBER,
	GAP_REASON,
	GAP_END
};
enum {
	SAMPLE_IP,
	SAMPLE_MODE,
	SAMPLE_PERIOD,
	SAMPLE_THROTTLED
};
enum {
	CGROUP_HIERARCHY,
	CGROUP_ID,
	CGROUP_PATH
};
enum {
	FUNCTION_IP,
	FUNCTION_SP, /* the stack pointer at the entry, which lttng-modules does not record */
	FUNCTION_PARENT, /* which only the kernel's functions have */
	FUNCTION_FIRST /* it is the first hit of any probe in its process */
};
enum {
	CALL_RESULT,
	CALL_NUMBER
};
enum {
	IRQ_NUMBER,
	IRQ_NAME /* which softirqs lack */
};
/* Spans have these too. */
enum {
	MARK_NAME,
	MARK_VALUE
};

enum slot_form {
	FORM_NUMBER,
	FORM_TEXT,
	FORM_LABEL /* of an enumeration's value, or "unknown" */
};

struct channel;
struct event_copy;

struct event_type {
	const struct bt_event_class *class;
	const struct channel *channel;
	size_t number; /* its place in reader_types() */
	enum event_kind kind;
	const char *name;
	char *subject; /* the call, the probe or the x86 vector that the name tells, or NULL */
	int slots[EVENT_SLOTS]; /* places in the payload, or -1 */
	enum slot_form forms[EVENT_SLOTS];
	struct stack_fields stack_fields;
	void *user; /* where the analysis caches the group of a system call or a function */
};

struct event {
	enum event_kind kind;
	struct event_type *type;
	const struct event_copy *copy;
	uint64_t time;
	uint32_t cpu;
	/* The event is in the one channel whose counters are charged, and so @values are set. */
	bool counted;
	const uint64_t *values; /* from METRIC_COUNTERS on */
	uint64_t gaps; /* EVENT_PACKET: the metrics that have a gap in it */
	uint64_t until; /* EVENT_LOSS: its end */
};

/* A missing field gives 0 or "". */
int64_t event_number(const struct event *event, unsigned int slot);
const char *event_text(const struct event *event, unsigned int slot);
/* Returns the metric whose CPU view an EVENT_GAP names, or -1. */
int event_gap_metric(const struct event *event);
/* These return a context, or NO_TID or NULL if the channel lacks it. */
int32_t event_tid(const struct event *event);
int32_t event_pid(const struct event *event);
/* Returns 0 if the channel lacks the context cgroup_id. */
uint32_t event_cgroup(const struct event *event);
/* Returns NO_TID unless the process is known to be in the PID namespace with this inode number. */
int32_t event_pid_in(const struct event *event, uint64_t namespace);
const char *event_procname(const struct event *event);
/* Gets the recorded perf_call_X of one of @width metrics. Returns false if there is none. */
bool event_call_value(const struct event *event, size_t width, size_t metric, uint64_t *value);
/* Returns NULL if the event has no stacks, or only empty ones. */
const struct event_stacks *event_stacks(const struct event *event);
/* Returns the payload as "name=value ...". */
const char *event_fields(const struct event *event);

#endif

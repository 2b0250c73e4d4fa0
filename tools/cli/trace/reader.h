/* SPDX-License-Identifier: MIT */
/* Turns a trace's messages into events of the kinds that the reports know. */
#ifndef TALLYTRACE_TRACE_READER_H
#define TALLYTRACE_TRACE_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <babeltrace2/babeltrace.h>
#include <glib.h>

#include "trace/metrics.h"
#include "trace/stored-manifest.h"
#include "util/cpus.h"

#define NO_TID	    (-1)
#define EVENT_SLOTS 5

enum event_kind {
	EVENT_OTHER,
	EVENT_SWITCH,
	EVENT_WAKEUP,
	EVENT_FORK,
	EVENT_EXEC,
	EVENT_EXIT,
	EVENT_STATE,
	EVENT_GAP,
	EVENT_SAMPLE,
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
	/* These are not records, and have no type. */
	EVENT_PACKET,
	EVENT_LOSS,
	EVENT_KINDS
};

/* The slots of each kind's fields, for event_number() and event_text(). */
enum {
	SWITCH_PREV_NAME,
	SWITCH_PREV_TID,
	SWITCH_PREV_STATE,
	SWITCH_NEXT_NAME,
	SWITCH_NEXT_TID
};
enum {
	WAKEUP_TID,
	WAKEUP_CPU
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
	CALL_RESULT,
	CALL_NUMBER
};
enum {
	IRQ_NUMBER,
	IRQ_NAME
}; /* softirqs have the number */
enum {
	MARK_NAME,
	MARK_VALUE
}; /* spans too */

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
	enum event_kind kind;
	const char *name;
	char *subject; /* the call or the x86 vector that the name tells, or NULL */
	int slots[EVENT_SLOTS]; /* places in the payload, or -1 */
	enum slot_form forms[EVENT_SLOTS];
	void *user;
};

struct event {
	enum event_kind kind;
	struct event_type *type;
	const struct event_copy *copy;
	uint64_t time;
	uint32_t cpu;
	/* It is in the channel whose counters are charged, and so @values are set. */
	bool counted;
	const uint64_t *values; /* from METRIC_COUNTERS on */
	uint64_t gaps; /* EVENT_PACKET: the metrics that have a gap in it */
	uint64_t until; /* EVENT_LOSS: its end */
};

#define LINUX_VERSION(major, minor) ((major) << 8 | (minor))

/* What is known of a trace besides its events. */
struct trace_facts {
	struct metrics metrics;
	uint64_t at_switch; /* the metrics whose totals move only in sched_switch */
	bool has[EVENT_KINDS]; /* the charged channel can hold this kind */
	char *host, *kernel, *tracer;
	unsigned int kernel_version; /* as by LINUX_VERSION(); the highest if it is not known */
	struct stored_manifest manifest;
	bool lacks_stream; /* all of some stream is known to be missing */
	uint64_t late_start; /* before this time, some CPU's events were overwritten */
	/* These grow while it is read. */
	uint64_t discarded_events, discarded_packets, left_out;
	bool losses_fell; /* a stream's count of them went down, so those two are lower bounds */
	bool cut; /* the end of some stream is missing */
	bool has_stream[CPUS_MAX]; /* by CPU, in any channel */
};

struct reader;

/* NULL after a complaint. It fills in @facts, which the caller clears in either case. */
struct reader *reader_open(const char *folder, struct trace_facts *facts, GPtrArray *notes);
void reader_close(struct reader *reader);
/* NULL at the end. The event is valid until the next call. */
const struct event *reader_next(struct reader *reader);
void trace_facts_clear(struct trace_facts *facts);

/* A missing field gives 0 or "". */
int64_t event_number(const struct event *event, unsigned int slot);
const char *event_text(const struct event *event, unsigned int slot);
/* The metric whose own field an EVENT_GAP names, or -1. */
int event_gap_metric(const struct event *event);
/* Contexts: NO_TID or NULL if the channel lacks them. */
int32_t event_tid(const struct event *event);
int32_t event_pid(const struct event *event);
/* NO_TID unless the process is known to be in the PID namespace with this inode number. */
int32_t event_pid_in(const struct event *event, uint64_t namespace);
const char *event_procname(const struct event *event);

/* The two calls after this one work only for events between these times. Call it before reading. */
void reader_keep_details(struct reader *reader, uint64_t from, uint64_t to);
/* The recorded perf_call_X of one of @width metrics; false if there is none. */
bool event_call_value(const struct event *event, size_t width, size_t metric, uint64_t *value);
/* The payload as "name=value ...". */
const char *event_fields(const struct event *event);

#endif

/* SPDX-License-Identifier: MIT */
/* libtallytrace(3). A call that fails returns a negative errno. */
#ifndef TALLYTRACE_H
#define TALLYTRACE_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct perf_event_attr;
struct tallytrace_channel;
struct tallytrace_counter;
struct tallytrace_filter;
struct tallytrace_notifier;
struct tallytrace_row;
struct tallytrace_session;
struct tallytrace_sums;

/* Why the calling thread's last call failed. The calls that are safe in handlers leave no text. */
const char *tallytrace_error(void);

/* Marks and spans: tallytrace_mark(3). Each returns 1 if it wrote, and 0 if nobody listens. */

int tallytrace_mark(const char *name, uint64_t value);
int tallytrace_span_begin(const char *name, uint64_t value);
int tallytrace_span_end(const char *name, uint64_t value);
int tallytrace_listening(void);

/* The calling thread's counters: tallytrace_counter_open(3) */

int tallytrace_counter_open(const char *name, struct tallytrace_counter **counter);
int tallytrace_counter_read(struct tallytrace_counter *counter, uint64_t *value);
int tallytrace_counter_missed(struct tallytrace_counter *counter, uint64_t *ns);
void tallytrace_counter_close(struct tallytrace_counter *counter);

/* Names of counters: tallytrace_counter_describe(3) */

enum tallytrace_view {
	TALLYTRACE_VIEW_CPU,
	TALLYTRACE_VIEW_THREAD,
	TALLYTRACE_VIEW_CALL,
};

/* Holds the name of any field, event or counter, with its NUL. */
#define TALLYTRACE_NAME_SIZE 256

int tallytrace_counter_describe(const char *name, struct perf_event_attr *attr, size_t size);
int tallytrace_counter_describe_on(const char *name, int cpu, struct perf_event_attr *attr,
				   size_t size);
int tallytrace_counter_field(const char *name, enum tallytrace_view view, char *field, size_t size);

/* What there is to record: tallytrace_list(3) */

enum tallytrace_list_kind {
	TALLYTRACE_LIST_TRACEPOINTS,
	TALLYTRACE_LIST_SYSCALLS,
	TALLYTRACE_LIST_CONTEXTS,
	TALLYTRACE_LIST_GENERIC_COUNTERS,
	TALLYTRACE_LIST_PMU_COUNTERS,
	TALLYTRACE_LIST_CGROUPS, /* each "name" is an id, a space and a path */
};

int tallytrace_list(enum tallytrace_list_kind kind, int (*visit)(const char *name, void *data),
		    void *data);

/* Filters: tallytrace_filter_create(3) */

int tallytrace_filter_create(const char *expression, struct tallytrace_filter **filter);
const char *tallytrace_filter_context(const struct tallytrace_filter *filter, unsigned int index);
void tallytrace_filter_destroy(struct tallytrace_filter *filter);

/* Sessions: tallytrace_session_create(3) */

#define TALLYTRACE_SESSION_OVERWRITE 0x1U
#define TALLYTRACE_SESSION_CTF_2     0x2U

int tallytrace_session_create(const char *name, unsigned int flags,
			      struct tallytrace_session **session);
int tallytrace_session_follow(struct tallytrace_session *session, pid_t pid);
int tallytrace_session_start(struct tallytrace_session *session);
int tallytrace_session_stop(struct tallytrace_session *session);
void tallytrace_session_destroy(struct tallytrace_session *session);

/* From buffers to a CTF folder: tallytrace_session_consume(3) */

enum tallytrace_stat {
	TALLYTRACE_STAT_BYTES_WRITTEN,
	TALLYTRACE_STAT_BYTES_BUFFERED,
	TALLYTRACE_STAT_EVENTS_LOST,
	TALLYTRACE_STAT_PACKETS_LOST,
	TALLYTRACE_STAT_PACKETS_WITH_GAPS,
	TALLYTRACE_STAT_STREAMS,
};

int tallytrace_session_set_output(struct tallytrace_session *session, const char *path);
int tallytrace_session_fd(const struct tallytrace_session *session);
int tallytrace_session_consume(struct tallytrace_session *session, int timeout_ms);
int tallytrace_session_flush(struct tallytrace_session *session);
int tallytrace_session_snapshot(struct tallytrace_session *session, const char *path);
int tallytrace_session_snapshot_at(struct tallytrace_session *session, int parent,
				   const char *path);
int tallytrace_session_files(const struct tallytrace_session *session,
			     int (*visit)(const char *name, uint64_t size, void *data), void *data);
int tallytrace_session_stat(struct tallytrace_session *session, enum tallytrace_stat stat,
			    uint64_t *value);

/* Channels, which belong to their session: tallytrace_channel_create(3) */

int tallytrace_channel_create(struct tallytrace_session *session, const char *name,
			      size_t packet_size, unsigned int nr_packets, const void *cpus,
			      size_t cpus_size, struct tallytrace_channel **channel);
int tallytrace_channel_add_context(struct tallytrace_channel *channel, const char *name);
int tallytrace_channel_add_counter(struct tallytrace_channel *channel, const char *counter,
				   enum tallytrace_view view);
int tallytrace_channel_add_counter_at_switch(struct tallytrace_channel *channel,
					     const char *counter, enum tallytrace_view view);
int tallytrace_channel_read_time(struct tallytrace_channel *channel, const char *counter,
				 enum tallytrace_view view, uint64_t *ns);

/* Events: tallytrace_channel_enable(3) */

enum tallytrace_source {
	TALLYTRACE_TRACEPOINT,
	TALLYTRACE_SYSCALL,
	TALLYTRACE_SYSCALL_ENTRY,
	TALLYTRACE_SYSCALL_EXIT,
	TALLYTRACE_KPROBE,
	TALLYTRACE_KRETPROBE,
	TALLYTRACE_UPROBE,
	TALLYTRACE_URETPROBE,
};

#define TALLYTRACE_SAMPLE_FREQUENCY 0x1U
#define TALLYTRACE_SAMPLE_FOLLOWED  0x2U

#define TALLYTRACE_STACK_KERNEL	     0x1U
#define TALLYTRACE_STACK_USER	     0x2U
#define TALLYTRACE_STACK_IF_BLOCKING 0x4U
#define TALLYTRACE_STACK_IF_FOLLOWED 0x8U
#define TALLYTRACE_STACK_SIZE_MAX    65536

void tallytrace_channel_set_stacks(struct tallytrace_channel *channel, unsigned int flags,
				   uint32_t copy_size);
int tallytrace_channel_enable(struct tallytrace_channel *channel, enum tallytrace_source source,
			      const char *what, const struct tallytrace_filter *filter);
int tallytrace_channel_sample(struct tallytrace_channel *channel, const char *event,
			      const char *counter, uint64_t period, unsigned int flags);

/* Notifiers: tallytrace_notifier_create(3) */

#define TALLYTRACE_CAPTURES_MAX 16

int tallytrace_notifier_create(const char *const *captures, unsigned int nr_captures,
			       struct tallytrace_notifier **notifier);
int tallytrace_notifier_add(struct tallytrace_notifier *notifier, enum tallytrace_source source,
			    const char *what, const struct tallytrace_filter *filter,
			    uint64_t token);
int tallytrace_notifier_fd(const struct tallytrace_notifier *notifier);
int tallytrace_notifier_read(struct tallytrace_notifier *notifier, uint64_t *token, int64_t *values,
			     uint32_t *present);
int tallytrace_notifier_text(const struct tallytrace_notifier *notifier, unsigned int index,
			     char *text, size_t size);
int tallytrace_notifier_dropped(struct tallytrace_notifier *notifier, uint64_t *count);
void tallytrace_notifier_destroy(struct tallytrace_notifier *notifier);

/* Totals that the kernel adds up, with no trace: tallytrace_sums_create(3) */

/* What rows are keyed by. Any of them can be combined. Cgroups are those of version 2. */
#define TALLYTRACE_BY_THREAD  0x01U
#define TALLYTRACE_BY_PROCESS 0x02U
#define TALLYTRACE_BY_CGROUP  0x04U
#define TALLYTRACE_BY_SYSCALL 0x08U
#define TALLYTRACE_BY_IRQ     0x10U
#define TALLYTRACE_BY_SPAN    0x20U
#define TALLYTRACE_BY_CPU     0x40U

/* Measure run-queue delay. */
#define TALLYTRACE_SUMS_DELAY 0x1U
/* Follow the process only from its next exec on. One process at a time can wait for that. */
#define TALLYTRACE_FOLLOW_FROM_EXEC 0x1U
/* Add the interval to the rows that are held, instead of replacing them. */
#define TALLYTRACE_READ_ADD 0x1U

#define TALLYTRACE_SUMS_COUNTERS_MAX 16

enum tallytrace_sums_stat {
	TALLYTRACE_SUMS_ELAPSED, /* the nanoseconds that the held rows cover */
	TALLYTRACE_SUMS_LOST, /* spans and slices in that time that could not be kept track of */
	TALLYTRACE_SUMS_MEMORY, /* bytes in the kernel's tables */
};

/*
 * @max_rows is how many keys a CPU can hold from one read to the next; 0 is 4096. @cpus is a mask
 * as for sched_setaffinity(2), or NULL for all. Only this call needs root.
 */
int tallytrace_sums_create(unsigned int by, unsigned int flags, unsigned int max_rows,
			   const void *cpus, size_t cpus_size, struct tallytrace_sums **sums);
/* Before the start. Returns the counter's index in each row. */
int tallytrace_sums_add_counter(struct tallytrace_sums *sums, const char *counter);
/*
 * These narrow the scope, before the start: to some processes and their future children, and to
 * some cgroups and all below them. With both, a thread must pass both. @path is from the root of
 * the cgroups, or from "/" through their mount point.
 */
int tallytrace_sums_follow(struct tallytrace_sums *sums, pid_t pid, unsigned int flags);
int tallytrace_sums_add_cgroup(struct tallytrace_sums *sums, const char *path);
/* Each works once. A read after the stop gives what was counted up to it. */
int tallytrace_sums_start(struct tallytrace_sums *sums);
int tallytrace_sums_stop(struct tallytrace_sums *sums);
/* Ends an interval, which began at the last read or at the start, and holds its rows. */
int tallytrace_sums_read(struct tallytrace_sums *sums, unsigned int flags);
int tallytrace_sums_stat(const struct tallytrace_sums *sums, enum tallytrace_sums_stat stat,
			 uint64_t *value);
/*
 * Adds up the held rows by @by, which is all or part of what the sums were created with, and visits
 * the results in no order. A row and its names last until its visit returns. A visit that returns
 * anything but 0 ends the walk, with that result.
 */
int tallytrace_sums_rows(const struct tallytrace_sums *sums, unsigned int by,
			 int (*visit)(const struct tallytrace_row *row, void *data), void *data);
void tallytrace_sums_destroy(struct tallytrace_sums *sums);

/* A row of sums: tallytrace_row_value(3) */

/*
 * Rows of different kinds are never merged, and an empty one is left out. Only a task's row has a
 * thread, a process, a cgroup, a call or a span. The time and the counters of the other rows add up
 * to those of the total, except by span, where a span also holds the spans inside it.
 */
enum tallytrace_row_kind {
	TALLYTRACE_ROW_TOTAL, /* all that the CPUs counted, or by CPU, that one did */
	TALLYTRACE_ROW_IDLE,
	TALLYTRACE_ROW_OUTSIDE, /* threads outside the scope, with the interrupts that hit them */
	TALLYTRACE_ROW_OVERFLOW, /* all keys beyond the limit */
	TALLYTRACE_ROW_TASK, /* threads in the scope, without interrupts */
	TALLYTRACE_ROW_IRQ, /* if processes or cgroups narrow the scope, those that hit it */
	TALLYTRACE_ROW_SOFTIRQ,
};

enum tallytrace_row_value {
	TALLYTRACE_VALUE_TIME, /* nanoseconds on a CPU */
	TALLYTRACE_VALUE_SWITCHES, /* how often its threads left a CPU */
	TALLYTRACE_VALUE_CALLS, /* that have ended; only in sums by system call or by span */
	TALLYTRACE_VALUE_ERRORS, /* those of them that failed */
	TALLYTRACE_VALUE_INSTANCES, /* interrupts or spans that have ended */
	/* The key. A part that the row lacks is 0. */
	TALLYTRACE_VALUE_TID,
	TALLYTRACE_VALUE_PID, /* also by thread */
	TALLYTRACE_VALUE_THREAD_KEY, /* unlike the tid, it is not used again by a later thread */
	TALLYTRACE_VALUE_PROCESS_KEY,
	TALLYTRACE_VALUE_CGROUP_ID,
	TALLYTRACE_VALUE_IRQ,
	TALLYTRACE_VALUE_CPU,
	TALLYTRACE_VALUE_ENDED, /* 1 if its thread has ended, or by process alone, its process */
};

/* One wait for a CPU is split by its causes, and each part counts in that cause's histogram. */
enum tallytrace_histogram {
	TALLYTRACE_CALL_ELAPSED,
	TALLYTRACE_SPAN_ELAPSED,
	TALLYTRACE_DELAY_OWN, /* behind threads of the same cgroup */
	TALLYTRACE_DELAY_OTHER, /* behind those of another */
	TALLYTRACE_DELAY_THROTTLED, /* by the quota of its cgroup, or of one above it */
};

enum tallytrace_row_kind tallytrace_row_kind(const struct tallytrace_row *row);
uint64_t tallytrace_row_value(const struct tallytrace_row *row, enum tallytrace_row_value value);
/*
 * The name for one TALLYTRACE_BY_ bit, which may hold any bytes; a cgroup's is its path, from "/".
 * NULL if the row has none, as outside all calls or all spans.
 */
const char *tallytrace_row_name(const struct tallytrace_row *row, unsigned int by);
/*
 * Returns 0 if @value is whole. Otherwise the counter had a gap while the row was counting, and the
 * result has a bit for each reason, whose number tallytrace_gap_name() takes.
 */
int tallytrace_row_counter(const struct tallytrace_row *row, unsigned int index, uint64_t *value);
/* "offline", "other_pmu" and so on; NULL past the last. */
const char *tallytrace_gap_name(unsigned int reason);
/*
 * Returns the number of buckets, or 0 if the sums lack this histogram. Each time is counted in the
 * first bucket whose limit it does not exceed. @sum_ns is their exact sum.
 */
int tallytrace_row_histogram(const struct tallytrace_row *row, enum tallytrace_histogram histogram,
			     const uint64_t **buckets, uint64_t *sum_ns);
/* In nanoseconds. The last bucket's is UINT64_MAX. */
uint64_t tallytrace_bucket_limit(unsigned int bucket);

#ifdef __cplusplus
}
#endif

#endif

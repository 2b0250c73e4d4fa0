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
struct tallytrace_session;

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
};

int tallytrace_list(enum tallytrace_list_kind kind, int (*visit)(const char *name, void *data),
		    void *data);

/* Filters: tallytrace_filter_create(3) */

int tallytrace_filter_create(const char *expression, struct tallytrace_filter **filter);
const char *tallytrace_filter_context(const struct tallytrace_filter *filter, unsigned int index);
void tallytrace_filter_destroy(struct tallytrace_filter *filter);

/* Sessions: tallytrace_session_create(3) */

#define TALLYTRACE_SESSION_OVERWRITE 0x1U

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
};

#define TALLYTRACE_SAMPLE_FREQUENCY 0x1U
#define TALLYTRACE_SAMPLE_FOLLOWED  0x2U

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

#ifdef __cplusplus
}
#endif

#endif

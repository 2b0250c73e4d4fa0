/* SPDX-License-Identifier: MIT */
/*
 * The analysis reads a trace once. At each event it takes what that CPU has counted since its
 * previous event, which is called a step, and charges it to the thread or interrupt that was
 * running there. Passes (see pass.h) subscribe to the results.
 *
 * A metric is time, the number of events, or a counter. Counts whose owner cannot be known are
 * "unattributed". Memory grows with the number of threads and names, and not with that of events.
 */
#ifndef TALLYTRACE_ANALYSIS_ANALYSIS_H
#define TALLYTRACE_ANALYSIS_ANALYSIS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <glib.h>

#include "analysis/calibration.h"
#include "sidecar/reader.h"
#include "trace/event.h"
#include "trace/facts.h"
#include "trace/metrics.h"
#include "trace/reader.h"
#include "util/cpus.h"
#include "util/histogram.h"

/* Each count belongs to exactly one part. The first four parts are a thread's own work. */
enum part {
	PART_USER,
	PART_CALL,
	PART_USER_OR_KERNEL, /* user code or a call: the trace cannot tell */
	PART_WORKER, /* a kernel thread inside a process, such as io_uring's */
	PART_IRQ,
	PART_SOFTIRQ,
	PART_IDLE,
	PART_UNATTRIBUTED,
	PARTS
};

#define THREAD_PARTS PART_IDLE

enum group_kind {
	GROUP_CALL,
	GROUP_IRQ,
	GROUP_SOFTIRQ,
	GROUP_SPAN,
	GROUP_FUNCTION /* one that has a return probe */
};

/*
 * A preempted thread and a woken one are both runnable: they wait only for a CPU. An idle task is
 * never runnable, and counts as blocked while its CPU has work.
 */
enum thread_state {
	THREAD_UNKNOWN, /* it has not been seen yet, or its events are missing */
	THREAD_RUNNING,
	THREAD_PREEMPTED,
	THREAD_BLOCKED,
	THREAD_WOKEN,
	THREAD_DEAD
};

/* This is what ended a thread's time as THREAD_BLOCKED. */
enum wake_cause {
	CAUSE_THREAD,
	CAUSE_TIMER,
	CAUSE_DISK,
	CAUSE_NETWORK,
	CAUSE_INTERRUPT, /* any other */
	CAUSE_UNKNOWN,
	CAUSES
};

/* An array of waits has the time blocked by each cause, and then these. The rest is running. */
enum {
	WAIT_RUNNABLE = CAUSES,
	WAIT_UNKNOWN, /* the time as THREAD_UNKNOWN, in which it may have run */
	WAITS
};

/* A trace with more is refused. At these limits a report takes about 1.5 GB and 0.5 GB. */
#define THREADS_MAX 2000000
#define GROUPS_MAX  1000000

extern const char *const part_names[PARTS];
extern const char *const group_kind_names[];
extern const char *const cause_names[CAUSES];

/* All instances of one system call, interrupt, span or function. */
struct group {
	enum group_kind kind;
	char *name;
	int64_t number; /* of an interrupt */
	enum wake_cause purpose; /* of an interrupt, as far as its name tells */
	bool misses_exits; /* a call of it has ended with no event */
	const char *object; /* the file that has a function, if the side files tell */
	bool in_program; /* it is a function, and not the kernel's */
	uint64_t probe_hits[PROBE_SIDES]; /* of a function: those whose cost is in @totals */
	uint64_t count;
	uint64_t no_entry; /* those of which the trace has only the exit */
	/* Instances that were not seen whole are left out of @elapsed and @histograms. */
	uint64_t partial;
	uint64_t elapsed;
	uint64_t waits[WAITS]; /* the parts of @elapsed */
	struct histogram elapsed_histogram; /* empty unless percentiles are wanted */
	/* This is its whole instance with the longest elapsed time, and how long that one waited. */
	uint64_t slowest_id, slowest_elapsed, slowest_waiting;
	uint64_t lacked; /* the metrics that some CPU lacked while one of them ran there */
	struct histogram *histograms; /* by metric; NULL unless percentiles are wanted */
	/* Both describe its costliest whole instance. The id is 0 if there is none. */
	uint64_t worst_id, worst_cost;
	/* Partial instances are in these, but for functions that did not return. */
	uint64_t totals[];
};

/* The calls of probed functions that are open in one thread, or in one interrupt. */
struct open_functions {
	struct instance *innermost;
	unsigned int count;
	uint64_t hits[PROBE_SIDES]; /* of all return probes there so far */
};

/* One call, interrupt, span or function of a thread. */
struct instance {
	struct instance *outer; /* the next open instance that encloses it */
	struct group *group;
	struct thread *thread;
	uint64_t first_id, last_id; /* the numbers of its first and last event */
	/*
	 * This is @first_id, or @last_id if @no_entry, since the first event may then be another's.
	 */
	uint64_t id;
	uint64_t begin, end;
	uint32_t cpu; /* where it began */
	int64_t value; /* a call's result, what a span began with, or a function's stack pointer */
	union {
		struct open_functions functions; /* of an interrupt */
		/* These are a function's. */
		struct {
			const struct instance *host; /* the interrupt that it runs in, or NULL */
			struct function_sums *inner; /* of the recursive calls in it; or NULL */
			uint64_t probe_hits[PROBE_SIDES]; /* inside it, with its own return */
			bool first_hit; /* one fault in it is on the page that the kernel maps for uprobes */
		};
	};
	bool chosen; /* a narrowing has left in its first event, so it is counted */
	uint64_t missing; /* the metrics whose counts are incomplete */
	/* As with @counts, this has its thread's waits from when it began, until it ends. */
	uint64_t waits[WAITS];
	bool whole; /* both of its ends were seen, so that its elapsed time is known */
	bool served_disk; /* an interrupt has completed a block device's request */
	bool no_entry; /* the trace has its exit, but not its entry */
	bool resumed; /* it is the second piece of a call whose first piece was cut off */
	/* Some count is incomplete, for another reason than a CPU that lacks the counter. */
	bool partial;
	/*
	 * While a call or a span is open, this holds its thread's counts from when it began, which
	 * are subtracted when it ends.
	 */
	uint64_t counts[];
};

#define CGROUP_NEEDS "context cgroup_id, which tallytrace record adds and lttng cannot"

struct cgroup {
	uint32_t id; /* 0 for the threads whose cgroup no event tells */
	char *name; /* its path, if that is known */
	uint64_t lacked; /* the metrics that some CPU lacked while one of its threads ran there */
	uint64_t totals[]; /* they are right only at the end of the trace */
};

struct process {
	int32_t pid;
	struct thread *main; /* its leader, or else the first thread seen */
	bool followed;
	uint64_t threads;
	uint64_t lacked; /* the metrics that some CPU lacked while one of its threads ran there */
	uint64_t totals[];
};

struct thread {
	size_t serial; /* its place in the analysis's list, the same at each reading */
	int32_t tid; /* 0 for each CPU's idle task; NO_TID until an event tells */
	char *name;
	struct process *process; /* NULL until an event tells */
	struct cgroup *cgroup; /* the same */
	/* A placeholder has no tid. This is the thread that it turned out to be. */
	struct thread *same_as;
	struct cpu *cpu; /* while it runs */
	uint64_t left_at; /* when it last stopped running */
	bool kernel, followed, forked, exiting, dead;
	bool has_call_events, has_run;
	bool in_user; /* the last thing known of it is that a call returned */
	bool marked; /* it has written a mark or an end of a span since its last call event */
	bool woken_early; /* a waking has found it still on its CPU */
	enum thread_state state;
	uint64_t state_since;
	uint64_t forked_at; /* 0 if it is older than the trace */
	const struct cpu *queue; /* the CPU that it waits for while it is preempted; or NULL */
	uint64_t waits[WAITS]; /* up to @state_since */
	uint64_t calls;
	/* This is its first step whose counts are not in @parts yet, or 0 if there is none. */
	uint64_t unassigned_id, unassigned_at;
	uint64_t lacked; /* the metrics that some CPU lacked while it ran there */
	uint64_t cut_at; /* the last event at which some count of its went unattributed */
	uint64_t left_out_at; /* the last event of which a narrowing left out the step, or a part */
	struct instance *call, *interrupt, *span; /* the innermost open ones */
	struct open_functions functions;
	struct group *last_call; /* the one that it died in */
	struct group *cut_call; /* one that was counted, and closed before its exit came */
	unsigned int interrupts, spans; /* how many are open */
	/* These are arrays by metric. @own is all that it counted outside interrupts. */
	uint64_t *own;
	/*
	 * For each metric, this has the last event at which the count was unattributed or the CPU
	 * lacked the counter. It is NULL until that first happens, to save memory.
	 */
	uint64_t *invalid_at;
	uint64_t *parts[THREAD_PARTS];
};

struct cpu {
	uint32_t number;
	struct thread *current; /* NULL if that is not known */
	struct thread *idle;
	bool started, switched, lossy;
	uint64_t switched_at, lossy_until;
	uint64_t steps; /* so far */
	uint64_t observed_at; /* the time of its last event that has been dealt with */
	/* While an hrtimer expires, this is 1 more than the number of interrupts around it. */
	unsigned int timer_depth;
	const struct thread *woken; /* the last thread that was woken from here */
	uint64_t woken_at; /* @steps at that time */
	uint64_t in_gap; /* the metrics that are not counting */
	uint64_t gaps_unknown; /* those that may be in a gap whose event was lost */
	uint64_t packet_gaps;
	uint64_t gap_passed; /* those that had a gap since its last event */
	uint64_t overdue; /* those whose counts from an "unread" gap are still to come */
	uint64_t slice_missing; /* those read at switches that are invalid since the last switch */
	uint64_t lacking, lacked; /* those that this CPU does not have now, and at any time */
	uint64_t other_pmu; /* those that it lacks because it is another kind of core */
	/* Twice the last gap's number, less 1 while that is open. */
	uint32_t gap_serials[METRICS_MAX];
	uint64_t readings[METRICS_MAX]; /* the totals at its last event */
	uint64_t totals[METRICS_MAX];
};

/* A step is the time between two events of one CPU, with what was counted in it. @event ends it. */
struct step {
	const struct event *event;
	uint64_t id;
	struct cpu *cpu;
	struct thread *thread; /* NULL if it is not known */
	struct cgroup *cgroup; /* the same */
	struct group *interrupt; /* which was charged instead of the thread; or NULL */
	uint64_t interrupt_id;
	struct group *call; /* which the thread was in; or NULL */
	uint64_t missing; /* the metrics that went unattributed */
	uint64_t lacking; /* those that its CPU does not have */
	bool chosen; /* the same as the analysis's */
	uint64_t slice_time; /* of a switch: the time since the one before, or 0 for the first */
	uint64_t counts[METRICS_MAX];
};

struct analysis_options {
	const char *sort; /* the counter that ranks instances, or "elapsed"; NULL for the default */
	const char *symfs;
	size_t worst; /* how many of the costliest instances of each kind to keep */
	bool percentiles;
	/*
	 * These are for analysis/narrowing.h. Give the user's options, or else the selection that an
	 * earlier analysis of this trace has made of them.
	 */
	const struct narrowing *narrowing;
	struct selection *selection;
	uint64_t last_event; /* the id of the one to stop after; 0 for the trace's end */
};

struct analysis {
	struct analysis_options options;
	char *folder;
	struct trace_facts facts;
	struct side_files side;
	struct calibration calibration;
	GPtrArray *notes;
	size_t width; /* the number of metrics */
	size_t sort;
	size_t instance_sort; /* the same, or time if that counter is read only at switches */
	bool by_elapsed; /* instances are ranked by elapsed time, and both of those are METRIC_TIME */
	uint64_t events; /* so far; also the id of the present one */
	/* If a narrowing leaves out the present event, its step has no counts but perhaps time. */
	bool chosen;
	uint64_t chosen_events;
	uint64_t begin, now;
	GPtrArray *cpus; /* by number, with NULL for those not seen */
	GPtrArray *threads, *processes, *cgroups, *groups;
	GHashTable *cgroup_paths; /* by id, and also of cgroups in which nothing ran */
	struct group *tracer_calls; /* the writes behind marks and spans; NULL if there are none */
	uint64_t parts[PARTS][METRICS_MAX], totals[METRICS_MAX];
	uint64_t gap_time[METRICS_MAX];
	GPtrArray *gap_reasons[METRICS_MAX]; /* the labels that the trace gives them */
	uint64_t uncounted; /* the metrics with a gap whose counts are in no total */
	uint64_t lacked; /* those that some CPU does not have */
	uint64_t missed_switches, restarts, stray_span_ends, stray_exits;
	uint64_t unreturned_calls, stray_returns; /* of probed functions */
	bool streamless[CPUS_MAX]; /* CPUs that events mention; in the end, those with no stream */

	/* The rest is private to this folder. */
	struct reader *reader;
	GArray *passes;
	GHashTable *thread_index, *process_index; /* from a tid or a pid to its latest owner */
	GHashTable *cgroup_index; /* from an id to its struct cgroup */
	GHashTable *group_index; /* a set of @groups */
	struct step step;
	uint64_t no_counts[METRICS_MAX]; /* zeros, for a part that a thread does not have */
	uint64_t fault_counters; /* the metrics that count a minor fault of user code */
	uint64_t switch_counters; /* the metrics that count context switches */
	/* These are the signs by which wakeups.c finds out which events the trace lacks. */
	bool wakeup_seen, waking_seen, timer_seen, timer_suspected, woken_by_other_interrupt;
	uint64_t incomplete_until; /* before this, a thread may have run where events are missing */
};

/* Returns NULL after an error message. @folder is what locate_trace() gave. */
struct analysis *analysis_open(const char *folder, const struct analysis_options *options);
/* Returns false after an error message, if the trace has no events or is past a limit. */
bool analysis_run(struct analysis *analysis);
/* Frees the threads' counts, to make room for a second reading. Their names and ids stay. */
void analysis_drop_counts(struct analysis *analysis);
void analysis_destroy(struct analysis *analysis);

/* A thread has a row of its own if it has run, and is neither an idle task nor a placeholder. */
static inline bool thread_is_listed(const struct thread *thread)
{
	return thread->tid && !thread->same_as && thread->has_run;
}

static inline struct thread *thread_identity(struct thread *thread)
{
	return thread->same_as ?: thread;
}

/* Returns the thread of the @first reading that is the same as @thread of a second one; or NULL. */
static inline const struct thread *thread_in_first_reading(const struct analysis *first,
							   const struct thread *thread)
{
	/* The trace may have grown between the two readings. */
	if (!thread || thread->serial >= first->threads->len)
		return NULL;
	return thread_identity(first->threads->pdata[thread->serial]);
}

/* Returns the metrics that have no figure for a part of a thread or of the summary. */
static inline uint64_t part_unknown(const struct analysis *analysis, size_t part)
{
	bool whole_slices = part == PART_USER_OR_KERNEL || part == PART_WORKER || part >= PART_IDLE;

	return whole_slices ? 0 : analysis->facts.at_switch;
}

static inline bool group_is_interrupt(const struct group *group)
{
	return group->kind == GROUP_IRQ || group->kind == GROUP_SOFTIRQ;
}

static inline bool state_is_runnable(enum thread_state state)
{
	return state == THREAD_PREEMPTED || state == THREAD_WOKEN;
}

/* Returns the time in an array of waits for which its thread is known to have been off a CPU. */
static inline uint64_t waiting_time(const uint64_t waits[WAITS])
{
	uint64_t time = 0;

	for (size_t i = 0; i < WAIT_UNKNOWN; i++)
		time += waits[i];
	return time;
}

/* Returns the name of what ranks instances. */
static inline const char *instance_sort_name(const struct analysis *analysis)
{
	return analysis->by_elapsed ? "elapsed" :
				      analysis->facts.metrics.names[analysis->instance_sort];
}

/* Returns the figure by which an instance that has ended is ranked. */
static inline uint64_t instance_cost(const struct analysis *analysis,
				     const struct instance *instance)
{
	return analysis->by_elapsed ? instance->end - instance->begin :
				      instance->counts[analysis->instance_sort];
}

static inline bool instance_cost_is_known(const struct analysis *analysis,
					  const struct instance *instance)
{
	return analysis->by_elapsed ? instance->whole :
				      !(instance->missing & METRIC_BIT(analysis->instance_sort));
}

/* An instance can be among the worst if its cost is known, and it is not the tracer's own. */
static inline bool instance_is_ranked(const struct analysis *analysis,
				      const struct instance *instance)
{
	return analysis->options.worst && instance->group != analysis->tracer_calls &&
	       instance_cost_is_known(analysis, instance);
}

/* Returns a copy of an instance that has ended. */
struct instance *instance_copy(const struct analysis *analysis, const struct instance *instance);

#endif

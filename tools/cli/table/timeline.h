/* SPDX-License-Identifier: MIT */
/*
 * What the HTML page draws of CPUs and threads over time. Its size is bounded: when it has too many
 * slices, neighbours that are close together are merged. Times count from the trace's first event.
 */
#ifndef TALLYTRACE_TABLE_TIMELINE_H
#define TALLYTRACE_TABLE_TIMELINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <glib.h>

#define SLICES_MAX ((size_t)150000)

/* The script knows these by the names in render/html-timeline.c. */
enum slice_kind {
	SLICE_RUNNING,
	SLICE_RUNNABLE,
	SLICE_PREEMPTED,
	SLICE_BLOCKED,
	SLICE_UNKNOWN,
	SLICE_CALL,
	SLICE_SPAN,
	SLICE_FUNCTION,
	SLICE_IRQ,
	SLICE_SOFTIRQ,
	SLICE_MERGED,
	SLICE_KINDS
};

/* Spans nest, and so do probed functions. Each kind has this many rows. */
#define NESTED_ROWS 4

/* A lane is a CPU or a thread, and has these rows. Those without a slice are not drawn. */
enum lane_row {
	ROW_THREADS, /* a CPU's */
	ROW_SOFTIRQS,
	ROW_IRQS,
	ROW_STATES, /* this and the rest are a thread's */
	ROW_SPANS,
	ROW_FUNCTIONS = ROW_SPANS + NESTED_ROWS,
	ROW_CALLS = ROW_FUNCTIONS + NESTED_ROWS,
	LANE_ROWS
};

#define NO_LANE	     (-1)
#define NO_SLICE_CPU (-1)
#define NO_COST	     UINT64_MAX

/* The name of a thread, a call, a span, an interrupt or a cause of wake-ups. */
struct label {
	int32_t tid; /* or 0 */
	int32_t lane; /* the thread's; or NO_LANE */
	char name[]; /* printable() */
};

struct slice {
	uint64_t begin, end;
	/*
	 * Among a thread's states, this is what woke it at @end, or NULL. A merged slice has the label
	 * that all of its parts share, or NULL.
	 */
	const struct label *label;
	union {
		struct {
			uint64_t instance; /* its number, for explain */
			uint64_t cost; /* its count of the timeline's counter; or NO_COST */
		};
		struct {
			uint64_t parts; /* how many slices were merged */
			uint64_t busy; /* the time that they cover; of states, the time running */
		};
	};
	int32_t cpu; /* the one that a thread ran on, waited for, or was woken from */
	enum slice_kind kind : 8;
	bool partial;
	bool spared; /* it is never merged */
};

struct lane {
	const struct label *label;
	int32_t cpu; /* NO_SLICE_CPU for a thread */
	GArray *rows[LANE_ROWS]; /* of struct slice, in the order of time and with no overlap */
};

struct path_slice {
	uint64_t begin, end;
	enum slice_kind kind;
	const struct label *thread;
	char *activity, *counts; /* in words; printable() */
};

/* One of the worst instances, with its critical path. */
struct timeline_path {
	const struct label *name, *thread;
	uint64_t instance, begin, end;
	char *answer; /* printable() */
	GArray *slices; /* of struct path_slice */
	uint64_t left_out; /* how many pieces are too short to be among those */
};

struct timeline {
	uint64_t begin, end; /* of what can be viewed; slices may reach beyond them */
	const char *counter; /* the one that slices have a cost of; or NULL */
	GPtrArray *labels, *lanes, *paths;
	GPtrArray *notes; /* sentences on what is left out */
	size_t slices;
	uint64_t merged; /* how many slices have gone into merged ones */
	uint64_t grain; /* no merged slice is longer */
};

struct timeline *timeline_create(uint64_t begin, uint64_t end);
void timeline_destroy(struct timeline *timeline);

/* What these three return belongs to the timeline. */
struct label *timeline_label(struct timeline *timeline, const char *name, int32_t tid);
/* Also sets the label's lane. */
struct lane *timeline_lane(struct timeline *timeline, struct label *label, int32_t cpu);
struct timeline_path *timeline_path(struct timeline *timeline);

/* Returns where a row's last slice ends, or 0. */
uint64_t lane_row_end(const struct lane *lane, size_t row);
/*
 * Cuts off what overlaps the row's last slice. At most a third of SLICES_MAX may be spared, and
 * another third may be the number of rows.
 */
void timeline_add(struct timeline *timeline, struct lane *lane, size_t row, struct slice slice);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A tally is one CPU's part of one set of sums. It points to the row of what is running. Whenever
 * that changes, it charges the row with the time and the counts since the last change, and finds
 * the next row. So each count is in exactly one row.
 *
 * It has two tables, and an interval ends by changing from one to the other. A busy CPU does that
 * in an IPI. While a CPU is idle or outside the scope its tally is parked, and the reader does it.
 * The word @parking passes the table between them:
 *
 *   [park]    park()                  -> lttng_tally_cut_parked()   the rows and the readings
 *   [unpark]  lttng_tally_cut_parked() -> unpark()                  the emptied table
 *
 * Unless it says otherwise, each function here runs on the tally's CPU with interrupts off.
 */
#ifndef TALLYTRACE_SUMS_TALLY_H
#define TALLYTRACE_SUMS_TALLY_H

#include "base/cgroup.h"
#include "sums/plan.h"
#include "sums/reading.h"
#include "sums/running.h"
#include "sums/table.h"

/* A CPU's totals at one moment. */
struct lttng_totals {
	u64 time;
	u64 counters[TALLYTRACE_ABI_SUMS_COUNTERS];
};

struct lttng_tally {
	struct lttng_tally *next; /* on this CPU */
	struct lttng_row *row;
	u64 time; /* when it was last charged */
	/* @epoch is the CPU's gap_epoch, unless the tally is parked or a gap is open. */
	const unsigned int *gap_epoch;
	u64 epoch;
	/* These make a task's key, and leave out what the sums are not keyed by. */
	unsigned long cgroup_mask;
	u64 id_mask;
	u32 id_index;
	u32 activity_mask;
	/* That of a plain thread while the readings are armed, and otherwise no thread's. */
	u8 armed_mode;
	bool has_scope;
	bool has_calls;
	bool has_names;
	bool has_extras; /* at a switch: names, or @lagging */
	u8 parked; /* the kind of @row while it is parked, and otherwise 0 */
	unsigned long lagging;
	unsigned int histograms[TALLYTRACE_ABI_HISTOGRAMS];
	struct lttng_table table; /* a copy of the one in use, but for its number of rows */
	struct lttng_reading readings[TALLYTRACE_ABI_SUMS_COUNTERS + 1];

	/* The fast path needs none of the rest. */
	const struct lttng_sums_plan *plan;
	atomic64_t parking;
	u64 parked_epoch; /* what @epoch was before */
	unsigned int in_use; /* which of @tables */
	struct lttng_table tables[2];
	unsigned int seen_epoch;
	u32 seen_gaps[TALLYTRACE_ABI_SUMS_COUNTERS]; /* the serial of each counter's log */
	u8 open_gaps[TALLYTRACE_ABI_SUMS_COUNTERS]; /* as in struct tallytrace_abi_row */

	/* These are the reader's, and change under its lock or that of CPU hotplug. */
	unsigned int ended; /* which of @tables holds the last interval */
	struct lttng_totals began; /* when the present interval did */
};

/* Anywhere, and both may sleep. With no @room, the tables have only their fixed rows. */
struct lttng_tally *lttng_tally_create(const struct lttng_sums_plan *plan, unsigned int cpu,
				       bool room);
void lttng_tally_destroy(struct lttng_tally *tally);

/* These join and leave the CPU's list. While the CPU is offline, any other may call them. */
void lttng_tally_start(struct lttng_tally *tally, unsigned int cpu);
void lttng_tally_stop(struct lttng_tally *tally, unsigned int cpu);

/* Ways to end an interval. The table that is not in use must be empty. */
void lttng_tally_cut(struct lttng_tally *tally);
/* On any CPU. Returns false, having done nothing, if the tally is not parked. */
bool lttng_tally_cut_parked(struct lttng_tally *tally);
/* On any CPU, for a tally that has stopped or whose CPU is offline. */
void lttng_tally_cut_still(struct lttng_tally *tally);

/* On another CPU, once the tally's own has died, and before it comes back. */
void lttng_tally_cpu_died(struct lttng_tally *tally);
void lttng_tally_cpu_returns(struct lttng_tally *tally);

/*
 * Charges the row, and finds that of what runs now. At a switch @cpu already has the coming thread,
 * and @task is that one; otherwise it is the current task.
 */
void lttng_tally_move(struct lttng_tally *tally, const struct lttng_running *cpu,
		      const struct task_struct *task, u64 now);
/* Finds the row again without charging, so that the counts since the last charge go to that one. */
void lttng_tally_correct(struct lttng_tally *tally, const struct lttng_running *cpu);

static inline void lttng_tallies_move(const struct lttng_running *cpu, u64 now)
{
	for (struct lttng_tally *tally = cpu->tallies; tally; tally = tally->next)
		lttng_tally_move(tally, cpu, current, now);
}

/* Names change, so a row takes them again each time that its thread stops running. */
static __always_inline void lttng_row_name(struct lttng_row *row, const struct task_struct *task,
					   u64 now)
{
	/* The leader of a thread that has been reaped may be gone. */
	if (likely(pid_alive(task)))
		memcpy(row->abi.name.task.process, READ_ONCE(task->group_leader)->comm,
		       sizeof(row->abi.name.task.process));
	memcpy(row->abi.name.task.thread, task->comm, sizeof(row->abi.name.task.thread));
	row->abi.named_at = now;
}

static __always_inline struct lttng_key lttng_task_key(const struct lttng_tally *tally,
						       const struct lttng_summed *thread,
						       const struct cgroup *cgroup)
{
	return (struct lttng_key){
		.subject = (const void *)((unsigned long)cgroup & tally->cgroup_mask),
		.id = thread->ids[tally->id_index] & tally->id_mask,
		.activity = thread->activity.both & tally->activity_mask,
	};
}

/* What a switch adds to the row of the current task, once that has been charged. */
static __always_inline void lttng_tally_end_slice(struct lttng_tally *tally, u64 now, bool armed)
{
	struct lttng_row *row = tally->row;

	row->abi.switches++;
	if (likely(!tally->has_extras))
		return;
	if (tally->has_names && (armed || row->abi.kind == TALLYTRACE_ABI_ROW_TASK))
		lttng_row_name(row, current, now);
	/* The switch that perf is about to count belongs to the thread that leaves. */
	for (unsigned long rest = tally->lagging; rest; rest &= rest - 1) {
		unsigned long i = __ffs(rest);

		if (armed)
			tally->readings[i].seen++;
		else if (!tally->open_gaps[i])
			tally->readings[i].charged++;
		else
			continue;
		row->counters[i]++;
	}
}

/*
 * Charges a task's row with no call, if @thread is a plain one and nothing rare is due. Otherwise
 * it returns false, and lttng_tally_move() must follow, to charge the same row with the rest.
 */
static __always_inline bool lttng_tally_charge_quickly(struct lttng_tally *tally,
						       const struct lttng_summed *thread, u64 now)
{
	struct lttng_reading *reading = tally->readings;
	struct lttng_row *row = tally->row;
	s64 spent = now - tally->time;

	if (unlikely(spent <= 0 || thread->mode != tally->armed_mode ||
		     tally->epoch != READ_ONCE(*tally->gap_epoch)))
		return false;
	tally->time = now;
	row->abi.time += spent;
	for (u64 *sum = row->counters; reading->count; sum++, reading++)
		if (!lttng_reading_charge(reading, sum))
			return false;
	return true;
}

/* The row of a plain thread that gets the CPU, or NULL. It is mostly the one that it had before. */
static __always_inline struct lttng_row *lttng_tally_recall(const struct lttng_tally *tally,
							    struct lttng_summed *thread,
							    const struct cgroup *cgroup)
{
	struct lttng_row *row = thread->row;

	if (likely(thread->row_serial == tally->table.serial &&
		   (unsigned long)row->key.subject == ((unsigned long)cgroup & tally->cgroup_mask)))
		return row;
	row = lttng_table_find(&tally->table, lttng_task_key(tally, thread, cgroup));
	/* A key with a call or a span changes while the thread runs. */
	if (row && !tally->has_calls) {
		thread->row = row;
		thread->row_serial = tally->table.serial;
	}
	return row;
}

#endif

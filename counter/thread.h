/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The thread and call views of a counter. They come from the CPU's total, by adding
 * up differences at each context switch, so there is no perf event per task.
 */
/* checkpatch: ignore COMPLEX_MACRO: a loop cannot be put in parentheses */
#ifndef TALLYTRACE_COUNTER_THREAD_H
#define TALLYTRACE_COUNTER_THREAD_H

#include "counter/counter.h"
#include "counter/thread-table.h"

/* One CPU's part, which it alone writes to. Arrays are by a counter's index among the views. */
struct lttng_thread_cpu {
	u64 counters; /* the slots of those in @indexes */
	unsigned long indexes; /* a bit for each that is followed */
	const struct task_struct *task; /* the last that was switched to */
	struct lttng_thread *thread; /* its totals */
	struct lttng_thread *left; /* those of the one before */
	struct lttng_thread *idle; /* the idle task's, or @spare until that has run */
	unsigned long lagging; /* context switches, which perf counts after the tracepoint */
	u8 slots[LTTNG_MAX_THREAD_COUNTERS];
	struct lttng_gap_log gaps;
	unsigned long stateless_slices;
	struct lttng_thread spare; /* stands in for totals that cannot be had */
};

/* The indexes that have a call view. */
extern unsigned long lttng_call_indexes;

struct lttng_thread_cpu *lttng_threads_of(unsigned int cpu);

/* The probes that drive the views. Either may be NULL if this kernel does not allow it. */
extern struct lttng_source *lttng_switch_hook, *lttng_call_hook;

/* Under lttng_lock. Returns the index of the counter in @slot, or an error. */
int lttng_thread_view_get(unsigned int slot, bool calls);
void lttng_thread_view_put(unsigned int index, bool calls);
void lttng_threads_show(struct seq_file *file);

/* Fills in these values, of any view. The frame must have the others that they come from. */
void lttng_threads_derive(struct lttng_frame *frame, u64 wanted);
struct lttng_thread *lttng_thread_adopt(struct lttng_frame *frame, const struct task_struct *task);
void lttng_thread_retire(struct lttng_frame *frame, struct lttng_thread *thread);
void lttng_threads_catch_up(struct lttng_frame *frame, struct lttng_thread *left);
void lttng_threads_move_lag(struct lttng_frame *frame, struct lttng_thread *coming);

/* The indexes in use are mostly the lowest, so this is cheaper than finding each set bit. */
#define for_each_index(i, indexes)                                         \
	for (unsigned long rest = (indexes), i = 0; rest; rest >>= 1, i++) \
		if (unlikely(!(rest & 1))) {                               \
		} else

/* Ends the current thread's slice, at the values that the frame's records will show. */
static __always_inline void lttng_threads_switch(struct lttng_frame *frame,
						 const struct task_struct *next, bool last)
{
	struct lttng_thread_cpu *cpu = frame->threads;
	struct lttng_thread *leaving, *coming;

	frame->have_values = cpu->counters | (u64)cpu->indexes << LTTNG_THREAD_VALUES;
	lttng_counters_read(frame, cpu->counters);
	coming = lttng_thread_table_find(next);
	if (unlikely(!coming || lttng_gap_is_open(&cpu->gaps)))
		coming = lttng_thread_adopt(frame, next);
	leaving = cpu->thread;
	for_each_index(i, cpu->indexes) {
		u64 now = frame->values[cpu->slots[i]];
		u64 total = now + leaving->offsets[i];

		frame->values[LTTNG_THREAD_VALUES + i] = total;
		leaving->totals[i] = total;
		coming->offsets[i] = coming->totals[i] - now;
	}
	if (unlikely(cpu->lagging))
		lttng_threads_move_lag(frame, coming);
	cpu->left = leaving;
	/* Partner: lttng_threads_derive(). From here on an NMI uses @left alone. */
	barrier();
	WRITE_ONCE(cpu->task, next);
	barrier();
	cpu->thread = coming;
	if (unlikely(READ_ONCE(frame->stale)))
		lttng_threads_catch_up(frame, leaving);
	if (unlikely(last))
		lttng_thread_retire(frame, leaving);
}

/* The frame must be fresh. */
void lttng_call_begin(struct lttng_frame *frame, unsigned long indexes);
/* After the exit's records. */
void lttng_call_end(void);

int lttng_threads_init(void);
void lttng_threads_exit(void);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The thread and call views of a counter. They come from the CPU's total, by adding
 * up differences at each context switch, so there is no perf event per task.
 */
#ifndef TALLYTRACE_CONTEXT_THREAD_H
#define TALLYTRACE_CONTEXT_THREAD_H

#include "context/counter.h"
#include "context/store.h"

/* One CPU's part, which it alone writes to. Arrays are by a counter's index among the views. */
struct lttng_thread_cpu {
	u64 counters; /* the slots of those in @indexes */
	unsigned long indexes; /* a bit for each that is followed */
	const struct task_struct *task; /* the last that was switched to */
	struct lttng_thread *thread; /* its totals */
	const struct lttng_thread *left; /* those of the one before */
	struct {
		u64 offset; /* the thread's total less the CPU's */
		u8 slot;
		u8 lag; /* 1 for context switches, which perf counts after the tracepoint */
	} views[LTTNG_MAX_THREAD_COUNTERS];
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

/* The counter must have been sampled. */
static __always_inline u64 lttng_thread_value(const struct lttng_frame *frame, unsigned int slot,
					      unsigned int index)
{
	const struct lttng_thread_cpu *cpu = frame->threads;

	/* From the tracepoint to the switch itself, the current thread's slice is over. */
	if (READ_ONCE(cpu->task) != current)
		return cpu->left->totals[index];
	return frame->counter_values[slot] + cpu->views[index].offset;
}

static __always_inline u64 lttng_call_value(const struct lttng_frame *frame, unsigned int slot,
					    unsigned int index)
{
	const struct lttng_thread_cpu *cpu = frame->threads;
	const struct lttng_thread *thread = READ_ONCE(cpu->task) == current ? cpu->thread :
									      cpu->left;
	u64 value = lttng_thread_value(frame, slot, index);
	u64 start = thread->call_starts[index];

	return READ_ONCE(thread->in_call) && value > start ? value - start : 0;
}

struct lttng_thread *lttng_thread_adopt(struct lttng_frame *frame, const struct task_struct *task);
void lttng_thread_retire(struct lttng_frame *frame, struct lttng_thread *thread);

/* Ends the current thread's slice, at the values that the frame's records will show. */
static __always_inline void lttng_threads_switch(struct lttng_frame *frame,
						 const struct task_struct *next, bool last)
{
	struct lttng_thread_cpu *cpu = frame->threads;
	struct lttng_thread *leaving = cpu->thread;
	struct lttng_thread *coming;

	lttng_counters_sample(frame, cpu->counters);
	for (unsigned long left = cpu->indexes; left; left &= left - 1) {
		unsigned long i = __ffs(left);

		leaving->totals[i] = frame->counter_values[cpu->views[i].slot] + cpu->views[i].lag +
				     cpu->views[i].offset;
	}
	cpu->left = leaving;
	/* From here on an NMI uses @left alone. */
	barrier();
	WRITE_ONCE(cpu->task, next);
	barrier();

	coming = lttng_store_find(next);
	if (unlikely(!coming || lttng_gap_is_open(&cpu->gaps)))
		coming = lttng_thread_adopt(frame, next);
	cpu->thread = coming;
	for (unsigned long left = cpu->indexes; left; left &= left - 1) {
		unsigned long i = __ffs(left);

		cpu->views[i].offset += coming->totals[i] - leaving->totals[i];
	}
	if (unlikely(last))
		lttng_thread_retire(frame, leaving);
}

static __always_inline void lttng_call_begin(struct lttng_frame *frame, unsigned long indexes)
{
	struct lttng_thread_cpu *cpu = frame->threads;

	for (indexes &= cpu->indexes; indexes; indexes &= indexes - 1) {
		unsigned long i = __ffs(indexes);

		lttng_counters_sample(frame, BIT_ULL(cpu->views[i].slot));
		cpu->thread->call_starts[i] = lttng_thread_value(frame, cpu->views[i].slot, i);
	}
	/* An interrupt that sees the flag finds this call's starts. */
	barrier();
	WRITE_ONCE(cpu->thread->in_call, true);
}

/* After the exit's records. */
void lttng_call_end(void);

int lttng_threads_init(void);
void lttng_threads_exit(void);

#endif

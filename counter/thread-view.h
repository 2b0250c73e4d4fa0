/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The thread view of a counter. It comes from the CPU's total, by adding up differences at each
 * context switch, so there is no perf event for each task. A counter that has this view has an
 * index, by which the arrays here go.
 */
/* checkpatch: ignore COMPLEX_MACRO: a loop cannot be put in parentheses */
#ifndef TALLYTRACE_COUNTER_THREAD_VIEW_H
#define TALLYTRACE_COUNTER_THREAD_VIEW_H

#include "counter/counter.h"
#include "counter/hook.h"

/* This hook is the first to be registered, so probes know its number and its room in advance. */
#define LTTNG_THREAD_VIEW_HOOK 1

/* Its room in a thread's entry. */
struct lttng_thread_totals {
	u64 totals[LTTNG_MAX_THREAD_COUNTERS]; /* up to the thread's last switch */
	u64 offsets[LTTNG_MAX_THREAD_COUNTERS]; /* while it runs: its total less its CPU's */
	u64 shown[LTTNG_MAX_THREAD_COUNTERS]; /* the latest total given out while it ran */
};

/* Which counters have the view, as one CPU knows it. That CPU alone writes to this. */
struct lttng_thread_views {
	u64 counters; /* a bit for each one's slot */
	unsigned long indexes; /* a bit for each one's index */
	/* The indexes that count context switches, which perf does only after the tracepoint. */
	unsigned long lagging;
	u8 slots[LTTNG_MAX_THREAD_COUNTERS];
};

/* Under lttng_lock. Returns the index of the counter in @slot, or an error. */
int lttng_thread_view_get(unsigned int slot);
void lttng_thread_view_put(unsigned int index);
void lttng_threads_show(struct seq_file *file);

/* The indexes in use are mostly the lowest, so this is cheaper than finding each set bit. */
#define for_each_index(i, indexes)                                         \
	for (unsigned long rest = (indexes), i = 0; rest; rest >>= 1, i++) \
		if (unlikely(!(rest & 1))) {                               \
		} else

/* The same for probes, where each index has its own copy of the body. It takes the low 8 bits. */
/* clang-format off */
#define for_each_index_unrolled(i, indexes) \
	_Pragma("GCC unroll 8") \
	for (unsigned long all = (indexes), i = 0; i < LTTNG_MAX_THREAD_COUNTERS; i++) \
		if (i == LTTNG_FIRST_SLOTS && likely(!(all & 0xf0))) { \
			break; \
		} else if (unlikely(!(all & BIT(i)))) { \
		} else
/* clang-format on */

static __always_inline struct lttng_thread_totals *lttng_totals_of(struct lttng_thread *thread)
{
	return (struct lttng_thread_totals *)thread->rooms;
}

/*
 * Ends the current thread's slice, at the values that the frame's records will show. The frame has
 * the CPU's totals for the views' counters, and no other values. It leaves out the lag.
 */
static __always_inline void lttng_thread_view_end_slice(struct lttng_frame *frame,
							struct lttng_thread *leaving,
							struct lttng_thread *coming)
{
	struct lttng_thread_totals *from = lttng_totals_of(leaving), *to = lttng_totals_of(coming);
	const struct lttng_thread_views *views = frame->counting.thread_views;
	unsigned long indexes = views->indexes;

	frame->have_values = views->counters | (u64)indexes << LTTNG_THREAD_VALUES;
	for_each_index_unrolled(i, indexes) {
		u64 now = frame->values[views->slots[i]];
		u64 total = now + from->offsets[i];

		frame->values[LTTNG_THREAD_VALUES + i] = total;
		from->totals[i] = total;
		to->offsets[i] = to->totals[i] - now;
	}
}

/* Returns the total of the running thread @own for index @i, and puts it into the frame. */
static __always_inline u64 lttng_thread_view_show(struct lttng_frame *frame,
						  const struct lttng_thread_views *views,
						  struct lttng_thread_totals *own, unsigned long i)
{
	u64 total = frame->values[views->slots[i]] + own->offsets[i];

	own->shown[i] = total;
	frame->values[LTTNG_THREAD_VALUES + i] = total;
	return total;
}

/*
 * Fills in the current thread's totals for @indexes, from the CPU's in the frame. Returns its entry.
 */
static __always_inline struct lttng_thread *lttng_thread_view_derive(struct lttng_frame *frame,
								     unsigned long indexes)
{
	const struct lttng_thread_cpu *cpu = frame->counting.threads;
	/* From the tracepoint to the switch itself, the current thread's slice is already over. */
	bool running = READ_ONCE(cpu->task) == current;
	struct lttng_thread *thread = running ? cpu->thread : cpu->left;
	struct lttng_thread_totals *own = lttng_totals_of(thread);

	for_each_index(i, indexes) {
		if (running)
			lttng_thread_view_show(frame, frame->counting.thread_views, own, i);
		else
			frame->values[LTTNG_THREAD_VALUES + i] = max(own->totals[i], own->shown[i]);
	}
	return thread;
}

#endif

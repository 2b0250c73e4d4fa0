/* SPDX-License-Identifier: GPL-2.0-only */
/* The call view of a counter: how far its thread view has grown since the system call began. */
#ifndef TALLYTRACE_COUNTER_CALL_VIEW_H
#define TALLYTRACE_COUNTER_CALL_VIEW_H

#include "counter/thread-view.h"

/* This hook is registered right after the thread view's, so its number and room are known too. */
#define LTTNG_CALL_VIEW_HOOK (LTTNG_THREAD_VIEW_HOOK + 1)

/* Its room in a thread's entry. */
struct lttng_call_starts {
	bool in_call;
	/*
	 * The thread's totals at the entry. They are inverted so that a zeroed room stands for
	 * U64_MAX: a start that is not known, which makes the view 0.
	 */
	u64 inverted[LTTNG_MAX_THREAD_COUNTERS];
};

/* Under lttng_lock. @index is that of a thread view which the caller holds. */
int lttng_call_view_get(unsigned int index);
void lttng_call_view_put(unsigned int index);

static __always_inline struct lttng_call_starts *lttng_starts_of(struct lttng_thread *thread)
{
	return (struct lttng_call_starts *)(lttng_totals_of(thread) + 1);
}

/* The indexes that have the view. */
extern unsigned long lttng_call_view_indexes;

/*
 * Notes the start of @thread's call. The frame has the CPU's totals for the slots in @counters,
 * which the caller read after @indexes, and no other values.
 */
static __always_inline void lttng_call_view_begin(struct lttng_frame *frame,
						  struct lttng_thread *thread,
						  unsigned long indexes, u64 counters)
{
	const struct lttng_thread_views *views = frame->counting.thread_views;
	struct lttng_call_starts *starts = lttng_starts_of(thread);

	frame->have_values = counters | (u64)indexes << LTTNG_THREAD_VALUES |
			     (u64)indexes << LTTNG_CALL_VALUES;
	for_each_index_unrolled(i, indexes) {
		starts->inverted[i] = ~lttng_thread_view_show(frame, views, lttng_totals_of(thread),
							      i);
		frame->values[LTTNG_CALL_VALUES + i] = 0;
	}
	/* Partner: lttng_thread_and_call_derive(), in an interrupt, which reads the flag first. */
	barrier();
	WRITE_ONCE(starts->in_call, true);
}

/* The indexes that this CPU can note a start for. */
static __always_inline unsigned long lttng_call_view_indexes_here(const struct lttng_frame *frame)
{
	return READ_ONCE(lttng_call_view_indexes) &
	       READ_ONCE(frame->counting.thread_views->indexes);
}

static inline void lttng_call_view_on_exit(struct lttng_thread *thread)
{
	WRITE_ONCE(lttng_starts_of(thread)->in_call, false);
}

/* The value of a thread that is in a call, and whose total is @total. */
static __always_inline u64 lttng_call_view_of(const struct lttng_call_starts *starts,
					      unsigned long i, u64 total)
{
	u64 start = ~starts->inverted[i];

	return total > start ? total - start : 0;
}

/* Fills in the thread's and the call's values among @wanted, from the CPU's in the frame. */
static __always_inline void lttng_thread_and_call_derive(struct lttng_frame *frame, u64 wanted)
{
	const struct lttng_call_starts *starts = lttng_starts_of(
		lttng_thread_view_derive(frame, (u8)(wanted >> LTTNG_THREAD_VALUES)));
	u64 *values = frame->values;

	for_each_index(i, wanted >> LTTNG_CALL_VALUES)
		values[LTTNG_CALL_VALUES + i] =
			READ_ONCE(starts->in_call) ?
				lttng_call_view_of(starts, i, values[LTTNG_THREAD_VALUES + i]) :
				0;
}

/*
 * The same in the probe of a system call, where the thread is running, in one pass. It returns
 * false, having done nothing, unless the call's entry was seen and both views have the same indexes.
 */
static __always_inline bool lttng_thread_and_call_derive_in_call(struct lttng_frame *frame,
								 u64 wanted)
{
	const struct lttng_thread_views *views = frame->counting.thread_views;
	struct lttng_thread *thread = frame->counting.threads->thread;
	const struct lttng_call_starts *starts = lttng_starts_of(thread);
	unsigned long calls = wanted >> LTTNG_CALL_VALUES;

	if (!calls) {
		for_each_index_unrolled(i, wanted >> LTTNG_THREAD_VALUES)
			lttng_thread_view_show(frame, views, lttng_totals_of(thread), i);
		return true;
	}
	if (unlikely(calls != (u8)(wanted >> LTTNG_THREAD_VALUES) || !READ_ONCE(starts->in_call)))
		return false;
	for_each_index_unrolled(i, calls)
		frame->values[LTTNG_CALL_VALUES + i] = lttng_call_view_of(
			starts, i,
			lttng_thread_view_show(frame, views, lttng_totals_of(thread), i));
	return true;
}

#endif

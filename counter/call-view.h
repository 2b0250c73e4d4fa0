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

void lttng_call_view_on_entry(struct lttng_frame *frame, struct lttng_thread *thread);

static inline void lttng_call_view_on_exit(struct lttng_thread *thread)
{
	WRITE_ONCE(lttng_starts_of(thread)->in_call, false);
}

/* Fills in the call's values for @indexes, from @thread's totals in the frame. */
static __always_inline void lttng_call_view_derive(struct lttng_frame *frame,
						   struct lttng_thread *thread,
						   unsigned long indexes)
{
	const struct lttng_call_starts *starts = lttng_starts_of(thread);

	for_each_index(i, indexes) {
		u64 start = READ_ONCE(starts->in_call) ? ~starts->inverted[i] : U64_MAX;
		u64 total = frame->values[LTTNG_THREAD_VALUES + i];

		frame->values[LTTNG_CALL_VALUES + i] = total > start ? total - start : 0;
	}
}

#endif

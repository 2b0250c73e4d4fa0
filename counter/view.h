/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A view is one way to see a counter: as the total of the CPU, as that of the current thread, or as
 * its growth in the current system call. An open view keeps its counter open.
 */
#ifndef TALLYTRACE_COUNTER_VIEW_H
#define TALLYTRACE_COUNTER_VIEW_H

#include "counter/counter.h"

struct lttng_view {
	u8 kind; /* enum tallytrace_abi_view */
	u8 slot;
	u8 index; /* among the thread views */
};

/* Under lttng_lock. @name is for messages. No probe may read a view that is being closed. */
int lttng_view_open(struct lttng_view *view, const struct lttng_spec *spec,
		    enum tallytrace_abi_view kind, const char *name);
void lttng_view_close(const struct lttng_view *view);

/* Which of a frame's values it is. */
static inline unsigned int lttng_view_value(const struct lttng_view *view)
{
	if (view->kind == TALLYTRACE_ABI_VIEW_CPU)
		return view->slot;
	return (view->kind == TALLYTRACE_ABI_VIEW_CALL ? LTTNG_CALL_VALUES : LTTNG_THREAD_VALUES) +
	       view->index;
}

/* That value, and those that it comes from. */
static inline u64 lttng_view_needs(const struct lttng_view *view)
{
	u64 needs = BIT_ULL(view->slot) | BIT_ULL(lttng_view_value(view));

	if (view->kind == TALLYTRACE_ABI_VIEW_CALL)
		needs |= BIT_ULL(LTTNG_THREAD_VALUES + view->index);
	return needs;
}

/* Fills in these values, of any view. The frame must have the others that they come from. */
void lttng_views_derive(struct lttng_frame *frame, u64 wanted);

/* Puts what some views need into the frame, unless it is there. */
static __always_inline void lttng_views_read(struct lttng_frame *frame, u64 needs)
{
	u64 missing = needs & ~frame->have_values;

	if (!missing)
		return;
	frame->have_values |= needs;
	if (missing > LTTNG_CPU_VALUE_BITS || !lttng_counters_read_quickly(frame, missing, false))
		lttng_views_derive(frame, missing);
}

#endif

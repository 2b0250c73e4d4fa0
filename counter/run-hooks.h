/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How probes run the hooks. The thread and call views are usually the only ones in use, so they
 * have quick forms that make no call. Each returns false, having changed nothing but the frame's
 * values, if the probe must use the function of counter/hook.h instead.
 */
#ifndef TALLYTRACE_COUNTER_RUN_HOOKS_H
#define TALLYTRACE_COUNTER_RUN_HOOKS_H

#include "counter/call-view.h"

static __always_inline bool lttng_has_switch_hooks(const struct lttng_frame *frame)
{
	return frame->cpu->switch_hooks;
}

/*
 * Not for a thread's last switch. If the frame is stale afterwards, the probe must call
 * lttng_hooks_after_switch().
 */
static __always_inline bool lttng_run_switch_hooks_quickly(struct lttng_frame *frame,
							   const struct task_struct *next)
{
	const struct lttng_thread_views *views = frame->counting.thread_views;
	struct lttng_thread_cpu *cpu = frame->counting.threads;
	struct lttng_thread *coming = lttng_thread_table_find(next);

	if (unlikely(!coming || lttng_gap_is_open(&cpu->gaps) || views->lagging ||
		     frame->cpu->switch_hooks !=
			     (LTTNG_HOOKS_TRACKING | BIT(LTTNG_THREAD_VIEW_HOOK))) ||
	    !lttng_counters_read_quickly(frame, views->counters, true))
		return false;
	lttng_thread_view_end_slice(frame, cpu->thread, coming);
	lttng_track_switch(cpu, next, coming);
	return true;
}

/* The frame must have no counter values yet, since the hooks overwrite them. */
static __always_inline bool lttng_run_call_entry_hooks_quickly(struct lttng_frame *frame,
							       unsigned long set)
{
	struct lttng_thread *thread = frame->counting.threads->thread;
	unsigned long indexes = lttng_call_view_indexes_here(frame);
	u64 counters = READ_ONCE(frame->counting.thread_views->counters);

	if (unlikely(set != BIT(LTTNG_CALL_VIEW_HOOK) || lttng_thread_is_spare(thread)) ||
	    !lttng_counters_read_quickly(frame, counters, true))
		return false;
	lttng_call_view_begin(frame, thread, indexes, counters);
	return true;
}

/* With preemption off, since only then is @set safe from a hook that is being stopped. */
static __always_inline bool lttng_run_call_exit_hooks_quickly(const struct lttng_frame *frame,
							      unsigned long set)
{
	if (unlikely(set != BIT(LTTNG_CALL_VIEW_HOOK)))
		return false;
	lttng_call_view_on_exit(frame->counting.threads->thread);
	return true;
}

#endif

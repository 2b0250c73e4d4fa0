/* SPDX-License-Identifier: GPL-2.0-only */
/* What the probe of sched_switch does for the hooks, in line. */
#ifndef TALLYTRACE_COUNTER_SWITCH_H
#define TALLYTRACE_COUNTER_SWITCH_H

#include "counter/thread-view.h"

/* @last says that the current task has exited, and will never run again. */
static __always_inline void lttng_run_switch_hooks(struct lttng_frame *frame,
						   const struct task_struct *next, bool last)
{
	struct lttng_thread_cpu *cpu = frame->counting.threads;
	struct lttng_thread *leaving, *coming;
	unsigned long set = cpu->switch_hooks;

	if (!set)
		return;
	coming = lttng_thread_table_find(next);
	if (unlikely(!coming || lttng_gap_is_open(&cpu->gaps)))
		coming = lttng_thread_adopt(frame, next);
	leaving = cpu->thread;
	/* The thread view is usually the only one, and a call would add a fifth to its cost. */
	if (likely(set == (LTTNG_HOOKS_TRACKING | BIT(LTTNG_THREAD_VIEW_HOOK))))
		lttng_thread_view_on_switch(frame, leaving, coming);
	else
		lttng_hooks_on_switch(frame, leaving, coming);
	cpu->left = leaving;
	/* Partner: lttng_thread_view_derive(). From here on an NMI uses @left alone. */
	barrier();
	WRITE_ONCE(cpu->task, next);
	barrier();
	cpu->thread = coming;
	if (unlikely(READ_ONCE(frame->stale)))
		lttng_hooks_on_interrupted_switch(frame, leaving);
	if (unlikely(last))
		lttng_thread_retire(frame, leaving);
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How probes call the hooks. The thread and call views are usually the only ones in use, and are
 * then called directly, since a walk and an indirect call would add a fifth to their cost.
 */
#ifndef TALLYTRACE_COUNTER_RUN_HOOKS_H
#define TALLYTRACE_COUNTER_RUN_HOOKS_H

#include "counter/call-view.h"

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
	if (likely(set == (LTTNG_HOOKS_TRACKING | BIT(LTTNG_THREAD_VIEW_HOOK))))
		lttng_thread_view_on_switch(frame, coming);
	else
		lttng_hooks_on_switch(frame, cpu->thread, coming);
	leaving = cpu->thread;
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

/* The frame must have no counter values yet, since the hooks overwrite them. */
static __always_inline void lttng_run_call_entry_hooks(struct lttng_frame *frame)
{
	unsigned long set = READ_ONCE(lttng_call_hooks);

	if (!set)
		return;
	if (likely(set == BIT(LTTNG_CALL_VIEW_HOOK)))
		lttng_call_view_on_entry(frame, frame->counting.threads->thread);
	else
		lttng_hooks_on_call_entry(frame, set);
}

/* Outside any frame. */
static __always_inline void lttng_run_call_exit_hooks(void)
{
	struct lttng_thread *thread;
	unsigned long set;

	if (!READ_ONCE(lttng_call_hooks))
		return;
	preempt_disable_notrace();
	/* Only what is read with preemption off is safe from a hook that is being stopped. */
	set = READ_ONCE(lttng_call_hooks);
	thread = raw_cpu_ptr(&lttng_cpu)->counting.threads->thread;
	if (likely(set == BIT(LTTNG_CALL_VIEW_HOOK)))
		lttng_call_view_on_exit(thread);
	else
		lttng_hooks_on_call_exit(thread, set);
	preempt_enable_notrace();
}

#endif

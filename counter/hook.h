/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A hook is called at each context switch, or at the entry and exit of each system call, whether
 * or not anything is recorded there. It can have room of its own in each thread's entry.
 */
#ifndef TALLYTRACE_COUNTER_HOOK_H
#define TALLYTRACE_COUNTER_HOOK_H

#include "base/source.h"
#include "counter/gap.h"
#include "counter/thread-table.h"

/* The owner sets the first six, of which any may be zero. Only @on_cpu_dead may sleep. */
struct lttng_hook {
	size_t room_size;
	/* Before the switch's records, with interrupts off. The current task is @leaving's. */
	void (*on_switch)(struct lttng_frame *frame, struct lttng_thread *leaving,
			  struct lttng_thread *coming);
	/* After that, if an NMI has recorded something in the meantime. */
	void (*on_interrupted_switch)(struct lttng_frame *frame, struct lttng_thread *left);
	/* Before the entry's records, and after the exit's. A hook has both or neither. */
	void (*on_call_entry)(struct lttng_frame *frame, struct lttng_thread *thread);
	void (*on_call_exit)(struct lttng_thread *thread);
	/*
	 * No tracepoint fires for a CPU's last switch, to its idle task, so another CPU calls this
	 * afterwards. It is only for hooks that have @on_switch.
	 */
	void (*on_cpu_dead)(unsigned int cpu, struct lttng_thread *leaving,
			    struct lttng_thread *idle);

	unsigned int number;
	unsigned int room_offset;
	unsigned int users;
};

/* A set of hooks has the bit of each one's number. This bit says that threads are being tracked. */
#define LTTNG_HOOKS_TRACKING BIT(0)

/* Which thread runs on a CPU. That CPU alone writes to this. */
struct lttng_thread_cpu {
	const struct task_struct *task; /* the last that was switched to */
	struct lttng_thread *thread; /* its entry */
	struct lttng_thread *left; /* the entry of the one before */
	struct lttng_thread *idle; /* the idle task's, or @spare until that has run */
	struct lttng_gap_log gaps; /* open while @spare is in use */
	/* How often a thread has run with @spare. A slice is one turn of a thread on a CPU. */
	unsigned long stateless_slices;
	struct lttng_thread spare; /* stands in for an entry that there was no memory for */
};

/* The sources whose probes run the hooks. Either is NULL if this kernel does not allow it. */
extern struct lttng_source *lttng_switch_source, *lttng_call_source;
extern unsigned long lttng_call_hooks;

struct lttng_thread_cpu *lttng_threads_of(unsigned int cpu);

/* Threads take turns with the spare entry, so none can keep anything there from slice to slice. */
static __always_inline bool lttng_thread_is_spare(const struct lttng_thread *thread)
{
	return !thread->task;
}

/* From the sched_switch tracepoint to the switch itself, the current task has already left. */
static __always_inline struct lttng_thread *lttng_current_thread(const struct lttng_frame *frame)
{
	const struct lttng_thread_cpu *cpu = frame->counting.threads;

	return READ_ONCE(cpu->task) == current ? cpu->thread : cpu->left;
}

static __always_inline void *lttng_hook_room(const struct lttng_hook *hook,
					     struct lttng_thread *thread)
{
	return thread->rooms + hook->room_offset;
}

/* While the module loads. Gives the hook its number and its room, for good. */
int lttng_hook_register(struct lttng_hook *hook);
/* Under lttng_lock. A hook is called from its first get, and no more once its last put returns. */
int lttng_hook_get(struct lttng_hook *hook);
void lttng_hook_put(struct lttng_hook *hook);
/*
 * Under lttng_lock. The thread table alone, for a user with a probe of its own on switches. That
 * must add the entries that it misses, and retire those of ended threads while no hook is in use.
 */
int lttng_threads_get(void);
void lttng_threads_put(void);
unsigned long lttng_stateless_slices(void);

/* The moment at which @next, whose entry is @coming, becomes the CPU's thread for the hooks. */
static __always_inline void lttng_track_switch(struct lttng_thread_cpu *cpu,
					       const struct task_struct *next,
					       struct lttng_thread *coming)
{
	cpu->left = cpu->thread;
	/* Partner: lttng_thread_view_derive(). From here on an NMI uses @left alone. */
	barrier();
	WRITE_ONCE(cpu->task, next);
	barrier();
	cpu->thread = coming;
}

/* For probes. @last says that the current task has exited, and will never run again. */
void lttng_run_switch_hooks(struct lttng_frame *frame, const struct task_struct *next, bool last);
void lttng_hooks_after_switch(struct lttng_frame *frame);
/* The frame must have no counter values yet, since the hooks overwrite them. */
void lttng_run_call_entry_hooks(struct lttng_frame *frame);
/* After the exit's records, in their frame or outside it. */
void lttng_run_call_exit_hooks(void);

#endif

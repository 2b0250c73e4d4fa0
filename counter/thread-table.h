/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An entry for each live thread, in a hash table by task. Modules have no task storage, and the
 * scheduler cannot allocate, so entries come from a pool that a work item refills. Only the CPU
 * that switches to a task looks it up or adds it.
 */
#ifndef TALLYTRACE_COUNTER_THREAD_TABLE_H
#define TALLYTRACE_COUNTER_THREAD_TABLE_H

#include <linux/hash.h>
#include <linux/llist.h>
#include <linux/sched.h>

#include "base/frame.h"

#define LTTNG_THREAD_TABLE_BITS 15
/*
 * The bytes that hooks share in an entry. With more, an entry would exceed 512 bytes on machines
 * whose cache lines have 128.
 */
#define LTTNG_THREAD_ROOMS 384

struct lttng_thread {
	const struct task_struct *task; /* NULL once it has ended */
	struct lttng_thread *next;
	unsigned int bucket;
	struct llist_node dead_node;
	struct lttng_start_stack *starts; /* counter/start.c's, and freed with the entry; or NULL */

	/*
	 * Each hook has its room here, which is zero at first. Only the thread's own CPU writes to
	 * this, so it shares no cache line with the part above, through which other CPUs walk.
	 */
	u8 rooms[LTTNG_THREAD_ROOMS] ____cacheline_aligned;
};

extern struct lttng_thread **lttng_thread_table;

static __always_inline unsigned int lttng_thread_table_bucket(const struct task_struct *task)
{
	return hash_32((unsigned long)task / L1_CACHE_BYTES, LTTNG_THREAD_TABLE_BITS);
}

/* With preemption off. */
static __always_inline struct lttng_thread *lttng_thread_table_find(const struct task_struct *task)
{
	struct lttng_thread *thread =
		READ_ONCE(lttng_thread_table[lttng_thread_table_bucket(task)]);

	while (thread && READ_ONCE(thread->task) != task)
		thread = READ_ONCE(thread->next);
	return thread;
}

/* With preemption off. Adding gives NULL if the pool is empty. Both may wake the work item. */
struct lttng_thread *lttng_thread_table_add(const struct task_struct *task);
void lttng_thread_table_retire(struct lttng_thread *thread);

/* Under lttng_lock. Nothing may be added between creating and filling. */
int lttng_thread_table_create(void);
int lttng_thread_table_fill(void);
void lttng_thread_table_destroy(void);
void lttng_thread_table_for_each(void (*visit)(struct lttng_thread *thread, unsigned int index),
				 unsigned int index);
unsigned long lttng_thread_table_size(void);

#endif

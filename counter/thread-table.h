/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each live thread's totals, in a hash table by task. Modules have no task storage,
 * and the scheduler cannot allocate, so entries come from a stock that a work item
 * refills. Only the CPU that switches to a task looks it up or adds it.
 */
#ifndef TALLYTRACE_COUNTER_THREAD_TABLE_H
#define TALLYTRACE_COUNTER_THREAD_TABLE_H

#include <linux/hash.h>
#include <linux/llist.h>
#include <linux/sched.h>

#include "base/frame.h"

#define LTTNG_THREAD_TABLE_BITS 15

struct lttng_thread {
	const struct task_struct *task; /* NULL once it has ended */
	struct lttng_thread *next;
	unsigned int bucket;
	struct llist_node dead_node;

	/* Other CPUs walk through the part above, and only the thread's own writes to this. */
	bool in_call ____cacheline_aligned;
	u64 totals[LTTNG_MAX_THREAD_COUNTERS]; /* up to its last switch */
	u64 offsets[LTTNG_MAX_THREAD_COUNTERS]; /* while it runs: its total less its CPU's */
	u64 shown[LTTNG_MAX_THREAD_COUNTERS]; /* the latest total given out while it ran */
	u64 call_starts[LTTNG_MAX_THREAD_COUNTERS]; /* U64_MAX if not known */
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

/* With preemption off. Adding gives NULL if the stock is empty. Both may wake the work item. */
struct lttng_thread *lttng_thread_table_add(const struct task_struct *task);
void lttng_thread_table_retire(struct lttng_thread *thread);

/* Under lttng_lock. Nothing may be added between creating and filling. */
int lttng_thread_table_create(void);
int lttng_thread_table_fill(void);
void lttng_thread_table_destroy(void);
/* Forgets where calls began for the counter at @index, and with @totals, its totals. */
void lttng_thread_table_forget(unsigned int index, bool totals);
unsigned long lttng_thread_table_size(void);

#endif

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Any CPU pushes entries onto the heads of the chains; only the work item unlinks.
 *
 *   [link]   link()   -> lttng_thread_table_find()   an entry's contents, by address dependency
 *   [pool]  refill() -> take()               a place in the pool is filled
 */
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "base/deferred.h"
#include "base/task.h"
#include "compat/workqueue.h"
#include "counter/thread-table.h"

#define NR_BUCKETS (1U << LTTNG_THREAD_TABLE_BITS)
/* Both are powers of two. */
#define CPU_POOL_SIZE 128
#define RESERVE_SIZE  2048
/* The work item wakes after this many births or deaths on a CPU. */
#define BATCH 32

struct pool {
	unsigned long nr_added, nr_taken;
	struct lttng_thread **entries;
	unsigned int size;
};

/* So that CPUs share no write when threads are born or end on them. */
struct cpu_pool {
	struct pool pool;
	struct llist_head dead;
	unsigned int nr_dead;
	struct lttng_deferred call;
	struct lttng_thread *entries[CPU_POOL_SIZE];
};

struct lttng_thread **lttng_thread_table __read_mostly;
static struct cpu_pool __percpu *cpu_pools __read_mostly;
/* For a CPU that outruns the work item, or has just come up. */
static struct pool reserve = { .size = RESERVE_SIZE };
static atomic_long_t nr_entries;
static LLIST_HEAD(unlinked); /* and not yet freed */
/* Keeps the work item's unlinking away from the control path's walks. */
static DEFINE_MUTEX(table_lock);

/*
 * A slab cache of our own would pack these closer, but Linux 6.12 leaks when creating
 * one fails. kmalloc's size class is a power of two, so they start on a cache line.
 */
static struct lttng_thread *make_entry(void)
{
	struct lttng_thread *thread = kzalloc(sizeof(*thread), GFP_KERNEL | __GFP_NOWARN);

	if (thread)
		atomic_long_inc(&nr_entries);
	return thread;
}

static void free_entry(struct lttng_thread *thread)
{
	kfree(thread->starts);
	kfree(thread);
	atomic_long_dec(&nr_entries);
}

static void link(struct lttng_thread *thread, const struct task_struct *task)
{
	struct lttng_thread **head;

	thread->task = task;
	thread->bucket = lttng_thread_table_bucket(task);
	head = &lttng_thread_table[thread->bucket];
	do {
		thread->next = READ_ONCE(*head);
		/* [link] Partner: lttng_thread_table_find(). */
	} while (cmpxchg(head, thread->next, thread) != thread->next);
}

static void unlink(struct lttng_thread *thread)
{
	struct lttng_thread **place = &lttng_thread_table[thread->bucket];

	lockdep_assert_held(&table_lock);
	if (cmpxchg(place, thread, thread->next) == thread)
		return;
	while (READ_ONCE(*place) != thread)
		place = &READ_ONCE(*place)->next;
	WRITE_ONCE(*place, thread->next);
}

static bool refill(struct pool *pool)
{
	lockdep_assert_held(&table_lock);
	/* [pool] Partner: the exchange in take(). A place is read before we fill it again. */
	while (pool->nr_added - smp_load_acquire(&pool->nr_taken) < pool->size) {
		struct lttng_thread *thread = make_entry();

		if (!thread)
			return false;
		WRITE_ONCE(pool->entries[pool->nr_added % pool->size], thread);
		/* [pool] Partner: take(). */
		smp_store_release(&pool->nr_added, pool->nr_added + 1);
	}
	return true;
}

static bool refill_all(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu)
		if (!refill(&per_cpu_ptr(cpu_pools, cpu)->pool))
			return false;
	return refill(&reserve);
}

/* Freeing has its own work item, because a pool could run dry while tend() waited for RCU. */
static void reap(struct work_struct *work)
{
	struct llist_node *first = llist_del_all(&unlinked);
	struct lttng_thread *thread, *next;

	/* Other CPUs may be walking through them, and their own may still be switching away. */
	synchronize_rcu();
	llist_for_each_entry_safe(thread, next, first, dead_node) {
		free_entry(thread);
		cond_resched();
	}
}

static DECLARE_WORK(reap_work, reap);

static void unlink_dead(struct cpu_pool *cpu_pool)
{
	struct lttng_thread *thread, *next;

	if (llist_empty(&cpu_pool->dead))
		return;
	llist_for_each_entry_safe(thread, next, llist_del_all(&cpu_pool->dead), dead_node) {
		unlink(thread);
		llist_add(&thread->dead_node, &unlinked);
	}
	queue_work(compat_unbound_wq, &reap_work);
}

/* Refills the pools and unlinks the entries of ended threads. It never waits for a grace period. */
static void tend(struct work_struct *work)
{
	unsigned int cpu;

	mutex_lock(&table_lock);
	if (!refill_all())
		queue_delayed_work(compat_unbound_wq, to_delayed_work(work), HZ / 10);
	for_each_possible_cpu(cpu)
		unlink_dead(per_cpu_ptr(cpu_pools, cpu));
	mutex_unlock(&table_lock);
}

static DECLARE_DELAYED_WORK(tend_work, tend);

static void tend_soon(struct lttng_deferred *unused)
{
	queue_delayed_work(compat_unbound_wq, &tend_work, 0);
}

static struct lttng_thread *take(struct pool *pool, struct lttng_deferred *call)
{
	struct lttng_thread *thread;
	unsigned long number;

	do {
		number = READ_ONCE(pool->nr_taken);
		/* [pool] Partner: refill(). */
		if ((long)(smp_load_acquire(&pool->nr_added) - number) <= 0)
			return NULL;
		thread = READ_ONCE(pool->entries[number % pool->size]);
	} while (cmpxchg(&pool->nr_taken, number, number + 1) != number);
	if ((number + 1) % BATCH == 0)
		lttng_defer(call);
	return thread;
}

struct lttng_thread *lttng_thread_table_add(const struct task_struct *task)
{
	struct cpu_pool *cpu_pool = this_cpu_ptr(cpu_pools);
	struct lttng_thread *thread = take(&cpu_pool->pool, &cpu_pool->call);

	thread = thread ?: take(&reserve, &cpu_pool->call);
	if (thread)
		link(thread, task);
	return thread;
}

void lttng_thread_table_retire(struct lttng_thread *thread)
{
	struct cpu_pool *cpu_pool = this_cpu_ptr(cpu_pools);

	lockdep_assert_irqs_disabled();
	/* The next task at this address starts from nothing. */
	WRITE_ONCE(thread->task, NULL);
	llist_add(&thread->dead_node, &cpu_pool->dead);
	if (++cpu_pool->nr_dead % BATCH == 0)
		lttng_defer(&cpu_pool->call);
}

static void free_tables(void)
{
	free_percpu(cpu_pools);
	kvfree(reserve.entries);
	kvfree(lttng_thread_table);
}

int lttng_thread_table_create(void)
{
	unsigned int cpu;

	lttng_thread_table = kvcalloc(NR_BUCKETS, sizeof(*lttng_thread_table), GFP_KERNEL);
	reserve.entries = kvcalloc(RESERVE_SIZE, sizeof(*reserve.entries), GFP_KERNEL);
	cpu_pools = __alloc_percpu(sizeof(struct cpu_pool), SMP_CACHE_BYTES);
	if (!lttng_thread_table || !reserve.entries || !cpu_pools) {
		free_tables();
		return -ENOMEM;
	}
	for_each_possible_cpu(cpu) {
		struct cpu_pool *cpu_pool = per_cpu_ptr(cpu_pools, cpu);

		cpu_pool->pool = (struct pool){ .entries = cpu_pool->entries,
						.size = CPU_POOL_SIZE };
		lttng_deferred_init(&cpu_pool->call, tend_soon);
	}
	return 0;
}

/*
 * If the task ends before switches are followed, its entry is never retired. That does no harm,
 * since it is still blank for the next task at that address.
 */
static int add_existing(struct task_struct *task, void *unused)
{
	struct lttng_thread *thread;

	if (lttng_thread_table_find(task))
		return 0;
	thread = make_entry();
	if (!thread)
		return -ENOMEM;
	link(thread, task);
	return 0;
}

/* Gives each existing thread its entry now, since they could all run before a pool is refilled. */
int lttng_thread_table_fill(void)
{
	int ret;

	mutex_lock(&table_lock);
	ret = lttng_walk_tasks(add_existing, NULL) ?: refill_all() ? 0 : -ENOMEM;
	mutex_unlock(&table_lock);
	return ret;
}

static void empty(struct pool *pool)
{
	for (; pool->nr_taken != pool->nr_added; pool->nr_taken++)
		free_entry(pool->entries[pool->nr_taken % pool->size]);
}

/* No CPU uses the table any more. */
void lttng_thread_table_destroy(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		lttng_deferred_sync(&per_cpu_ptr(cpu_pools, cpu)->call);
	cancel_delayed_work_sync(&tend_work);
	flush_work(&reap_work);
	/*
	 * Retired entries that were not unlinked yet are still in their chains, and are freed here.
	 */
	for (unsigned int i = 0; i < NR_BUCKETS; i++) {
		struct lttng_thread *next;

		for (struct lttng_thread *thread = lttng_thread_table[i]; thread; thread = next) {
			next = thread->next;
			free_entry(thread);
		}
	}
	for_each_possible_cpu(cpu)
		empty(&per_cpu_ptr(cpu_pools, cpu)->pool);
	empty(&reserve);
	free_tables();
}

void lttng_thread_table_for_each(void (*visit)(struct lttng_thread *thread, unsigned int index),
				 unsigned int index)
{
	mutex_lock(&table_lock);
	for (unsigned int i = 0; i < NR_BUCKETS; i++) {
		for (struct lttng_thread *thread = READ_ONCE(lttng_thread_table[i]); thread;
		     thread = thread->next)
			visit(thread, index);
	}
	mutex_unlock(&table_lock);
}

unsigned long lttng_thread_table_size(void)
{
	return atomic_long_read(&nr_entries);
}

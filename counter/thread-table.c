// SPDX-License-Identifier: GPL-2.0-only
/*
 * Any CPU pushes entries onto the heads of the chains; only the work item unlinks.
 *
 *   [link]   link()   -> lttng_store_find()   an entry's contents, by address dependency
 *   [stock]  refill() -> take()               a place in the stock is filled
 */
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "base/deferred.h"
#include "base/task.h"
#include "compat/workqueue.h"
#include "counter/thread-table.h"

#define NR_BUCKETS (1U << LTTNG_STORE_BITS)
/* Both are powers of two. */
#define OWN_STOCK    128
#define RESERVE_SIZE 2048
/* The work item wakes after this many births or deaths on a CPU. */
#define BATCH 32

struct stock {
	unsigned long nr_stocked, nr_taken;
	struct lttng_thread **places;
	unsigned int size;
};

/* So that CPUs share no write when threads are born or end on them. */
struct depot {
	struct stock stock;
	struct llist_head dead;
	unsigned int nr_dead;
	struct lttng_kick kick;
	struct lttng_thread *places[OWN_STOCK];
};

struct lttng_thread **lttng_store __read_mostly;
static struct depot __percpu *depots __read_mostly;
/* For a CPU that outruns the work item, or has just come up. */
static struct stock reserve = { .size = RESERVE_SIZE };
static atomic_long_t nr_entries;
static LLIST_HEAD(unlinked); /* and not yet freed */
/* Keeps the work item's unlinking away from the control path's walks. */
static DEFINE_MUTEX(store_lock);

/*
 * A slab cache of our own would pack these closer, but Linux 6.12 leaks when creating
 * one fails. kmalloc's size class is a power of two, so they start on a cache line.
 */
static struct lttng_thread *make_entry(void)
{
	struct lttng_thread *thread = kzalloc(sizeof(*thread), GFP_KERNEL | __GFP_NOWARN);

	if (thread) {
		memset(thread->call_starts, 0xff, sizeof(thread->call_starts));
		atomic_long_inc(&nr_entries);
	}
	return thread;
}

static void free_entry(struct lttng_thread *thread)
{
	kfree(thread);
	atomic_long_dec(&nr_entries);
}

static void link(struct lttng_thread *thread, const struct task_struct *task)
{
	struct lttng_thread **head;

	thread->task = task;
	thread->bucket = lttng_store_bucket(task);
	head = &lttng_store[thread->bucket];
	do {
		thread->next = READ_ONCE(*head);
		/* [link] Partner: lttng_store_find(). */
	} while (cmpxchg(head, thread->next, thread) != thread->next);
}

static void unlink(struct lttng_thread *thread)
{
	struct lttng_thread **place = &lttng_store[thread->bucket];

	lockdep_assert_held(&store_lock);
	if (cmpxchg(place, thread, thread->next) == thread)
		return;
	while (READ_ONCE(*place) != thread)
		place = &READ_ONCE(*place)->next;
	WRITE_ONCE(*place, thread->next);
}

static bool refill(struct stock *stock)
{
	lockdep_assert_held(&store_lock);
	/* [stock] Partner: the exchange in take(). A place is read before we fill it again. */
	while (stock->nr_stocked - smp_load_acquire(&stock->nr_taken) < stock->size) {
		struct lttng_thread *thread = make_entry();

		if (!thread)
			return false;
		WRITE_ONCE(stock->places[stock->nr_stocked % stock->size], thread);
		/* [stock] Partner: take(). */
		smp_store_release(&stock->nr_stocked, stock->nr_stocked + 1);
	}
	return true;
}

static bool refill_all(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu)
		if (!refill(&per_cpu_ptr(depots, cpu)->stock))
			return false;
	return refill(&reserve);
}

/* A work item of its own, since a grace period can outlast the stock. */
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

static void unlink_dead(struct depot *depot)
{
	struct lttng_thread *thread, *next;

	if (llist_empty(&depot->dead))
		return;
	llist_for_each_entry_safe(thread, next, llist_del_all(&depot->dead), dead_node) {
		unlink(thread);
		llist_add(&thread->dead_node, &unlinked);
	}
	queue_work(compat_unbound_wq, &reap_work);
}

static void tend(struct work_struct *work)
{
	unsigned int cpu;

	mutex_lock(&store_lock);
	if (!refill_all())
		queue_delayed_work(compat_unbound_wq, to_delayed_work(work), HZ / 10);
	for_each_possible_cpu(cpu)
		unlink_dead(per_cpu_ptr(depots, cpu));
	mutex_unlock(&store_lock);
}

static DECLARE_DELAYED_WORK(tend_work, tend);

static void tend_soon(struct lttng_kick *unused)
{
	queue_delayed_work(compat_unbound_wq, &tend_work, 0);
}

static struct lttng_thread *take(struct stock *stock, struct lttng_kick *kick)
{
	struct lttng_thread *thread;
	unsigned long number;

	do {
		number = READ_ONCE(stock->nr_taken);
		/* [stock] Partner: refill(). */
		if ((long)(smp_load_acquire(&stock->nr_stocked) - number) <= 0)
			return NULL;
		thread = READ_ONCE(stock->places[number % stock->size]);
	} while (cmpxchg(&stock->nr_taken, number, number + 1) != number);
	if ((number + 1) % BATCH == 0)
		lttng_kick(kick);
	return thread;
}

struct lttng_thread *lttng_store_add(const struct task_struct *task)
{
	struct depot *depot = this_cpu_ptr(depots);
	struct lttng_thread *thread = take(&depot->stock, &depot->kick);

	thread = thread ?: take(&reserve, &depot->kick);
	if (thread)
		link(thread, task);
	return thread;
}

void lttng_store_retire(struct lttng_thread *thread)
{
	struct depot *depot = this_cpu_ptr(depots);

	lockdep_assert_irqs_disabled();
	/* The next task at this address starts from nothing. */
	WRITE_ONCE(thread->task, NULL);
	llist_add(&thread->dead_node, &depot->dead);
	if (++depot->nr_dead % BATCH == 0)
		lttng_kick(&depot->kick);
}

static void free_tables(void)
{
	free_percpu(depots);
	kvfree(reserve.places);
	kvfree(lttng_store);
}

int lttng_store_create(void)
{
	unsigned int cpu;

	lttng_store = kvcalloc(NR_BUCKETS, sizeof(*lttng_store), GFP_KERNEL);
	reserve.places = kvcalloc(RESERVE_SIZE, sizeof(*reserve.places), GFP_KERNEL);
	depots = __alloc_percpu(sizeof(struct depot), SMP_CACHE_BYTES);
	if (!lttng_store || !reserve.places || !depots) {
		free_tables();
		return -ENOMEM;
	}
	for_each_possible_cpu(cpu) {
		struct depot *depot = per_cpu_ptr(depots, cpu);

		depot->stock = (struct stock){ .places = depot->places, .size = OWN_STOCK };
		lttng_kick_init(&depot->kick, tend_soon);
	}
	return 0;
}

/* If the task ends before switches are followed, its entry is blank for the next at its address. */
static int add_existing(struct task_struct *task, void *unused)
{
	struct lttng_thread *thread;

	if (lttng_store_find(task))
		return 0;
	thread = make_entry();
	if (!thread)
		return -ENOMEM;
	link(thread, task);
	return 0;
}

/* The threads that exist now could all run before the stock is refilled. */
int lttng_store_fill(void)
{
	int ret;

	mutex_lock(&store_lock);
	ret = lttng_walk_tasks(add_existing, NULL) ?: refill_all() ? 0 : -ENOMEM;
	mutex_unlock(&store_lock);
	return ret;
}

static void empty(struct stock *stock)
{
	for (; stock->nr_taken != stock->nr_stocked; stock->nr_taken++)
		free_entry(stock->places[stock->nr_taken % stock->size]);
}

/* No CPU uses the store any more. */
void lttng_store_destroy(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		lttng_kick_sync(&per_cpu_ptr(depots, cpu)->kick);
	cancel_delayed_work_sync(&tend_work);
	flush_work(&reap_work);
	/* The other dead are still in their chains. */
	for (unsigned int i = 0; i < NR_BUCKETS; i++) {
		struct lttng_thread *next;

		for (struct lttng_thread *thread = lttng_store[i]; thread; thread = next) {
			next = thread->next;
			free_entry(thread);
		}
	}
	for_each_possible_cpu(cpu)
		empty(&per_cpu_ptr(depots, cpu)->stock);
	empty(&reserve);
	free_tables();
}

void lttng_store_forget(unsigned int index, bool totals)
{
	mutex_lock(&store_lock);
	for (unsigned int i = 0; i < NR_BUCKETS; i++) {
		for (struct lttng_thread *thread = READ_ONCE(lttng_store[i]); thread;
		     thread = thread->next) {
			thread->call_starts[index] = U64_MAX;
			if (totals) {
				thread->totals[index] = 0;
				thread->shown[index] = 0;
			}
		}
	}
	mutex_unlock(&store_lock);
}

unsigned long lttng_store_size(void)
{
	return atomic_long_read(&nr_entries);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Any CPU pushes entries onto the heads of the chains; only the work item unlinks.
 *
 *   [link]   link()   -> lttng_store_find()   an entry's contents, by address dependency
 *   [stock]  refill() -> take()               a place in the stock is filled
 */
#include <linux/irq_work.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "compat/workqueue.h"
#include "context/store.h"
#include "context/task.h"

#define NR_BUCKETS (1U << LTTNG_STORE_BITS)
#define STOCK_SIZE 2048
/* The work item wakes after this many births or deaths. */
#define BATCH 256

struct lttng_thread **lttng_store __read_mostly;
static struct kmem_cache *entries;
static struct lttng_thread **stock;
static unsigned long nr_stocked, nr_taken;
static LLIST_HEAD(dead);
static atomic_t nr_dead;
static atomic_long_t nr_entries;
/* Keeps the work item's unlinking away from the control path's walks. */
static DEFINE_MUTEX(store_lock);

static struct lttng_thread *make_entry(void)
{
	struct lttng_thread *thread = kmem_cache_zalloc(entries, GFP_KERNEL | __GFP_NOWARN);

	if (thread) {
		memset(thread->call_starts, 0xff, sizeof(thread->call_starts));
		atomic_long_inc(&nr_entries);
	}
	return thread;
}

static void free_entry(struct lttng_thread *thread)
{
	kmem_cache_free(entries, thread);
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

static bool refill(void)
{
	lockdep_assert_held(&store_lock);
	/* [stock] Partner: the exchange in take(). A place is read before we fill it again. */
	while (nr_stocked - smp_load_acquire(&nr_taken) < STOCK_SIZE) {
		struct lttng_thread *thread = make_entry();

		if (!thread)
			return false;
		WRITE_ONCE(stock[nr_stocked % STOCK_SIZE], thread);
		/* [stock] Partner: take(). */
		smp_store_release(&nr_stocked, nr_stocked + 1);
	}
	return true;
}

static void tend(struct work_struct *work)
{
	struct lttng_thread *thread, *next;
	struct llist_node *ended;

	mutex_lock(&store_lock);
	if (!refill())
		queue_delayed_work(compat_unbound_wq, to_delayed_work(work), HZ / 10);
	ended = llist_del_all(&dead);
	llist_for_each_entry(thread, ended, dead_node)
		unlink(thread);
	mutex_unlock(&store_lock);
	if (!ended)
		return;
	/* Other CPUs may be walking through them, and their own may still be switching away. */
	synchronize_rcu();
	llist_for_each_entry_safe(thread, next, ended, dead_node)
		free_entry(thread);
}

static DECLARE_DELAYED_WORK(tend_work, tend);

static void tend_soon(struct irq_work *unused)
{
	queue_delayed_work(compat_unbound_wq, &tend_work, 0);
}

/* The scheduler holds its lock, so it cannot wake a worker itself. */
static DEFINE_IRQ_WORK(kick_work, tend_soon);

static struct lttng_thread *take(void)
{
	struct lttng_thread *thread;
	unsigned long number;

	do {
		number = READ_ONCE(nr_taken);
		/* [stock] Partner: refill(). */
		if ((long)(smp_load_acquire(&nr_stocked) - number) <= 0)
			return NULL;
		thread = READ_ONCE(stock[number % STOCK_SIZE]);
	} while (cmpxchg(&nr_taken, number, number + 1) != number);
	if ((number + 1) % BATCH == 0)
		irq_work_queue(&kick_work);
	return thread;
}

struct lttng_thread *lttng_store_add(const struct task_struct *task)
{
	struct lttng_thread *thread = take();

	if (thread)
		link(thread, task);
	return thread;
}

void lttng_store_retire(struct lttng_thread *thread)
{
	/* The next task at this address starts from nothing. */
	WRITE_ONCE(thread->task, NULL);
	llist_add(&thread->dead_node, &dead);
	if (atomic_inc_return(&nr_dead) % BATCH == 0)
		irq_work_queue(&kick_work);
}

int lttng_store_create(void)
{
	lttng_store = kvcalloc(NR_BUCKETS, sizeof(*lttng_store), GFP_KERNEL);
	stock = kvcalloc(STOCK_SIZE, sizeof(*stock), GFP_KERNEL);
	entries = KMEM_CACHE(lttng_thread, 0);
	if (lttng_store && stock && entries)
		return 0;
	kmem_cache_destroy(entries);
	kvfree(lttng_store);
	kvfree(stock);
	return -ENOMEM;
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
	ret = lttng_walk_tasks(add_existing, NULL) ?: refill() ? 0 : -ENOMEM;
	mutex_unlock(&store_lock);
	return ret;
}

/* No CPU uses the store any more. */
void lttng_store_destroy(void)
{
	irq_work_sync(&kick_work);
	cancel_delayed_work_sync(&tend_work);
	/* The dead are still in their chains. */
	init_llist_head(&dead);
	for (unsigned int i = 0; i < NR_BUCKETS; i++) {
		struct lttng_thread *next;

		for (struct lttng_thread *thread = lttng_store[i]; thread; thread = next) {
			next = thread->next;
			free_entry(thread);
		}
	}
	for (; nr_taken != nr_stocked; nr_taken++)
		free_entry(stock[nr_taken % STOCK_SIZE]);
	kmem_cache_destroy(entries);
	kvfree(stock);
	kvfree(lttng_store);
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

// SPDX-License-Identifier: GPL-2.0-only
/* Keeps each set of followed processes up to date, with a probe on forks. */
#include <linux/mm_types.h>
#include <linux/rculist.h>
#include <linux/slab.h>
#include <linux/threads.h>
#include <trace/events/sched.h>

#include "base/part.h"
#include "base/refusal.h"
#include "base/tracepoint.h"
#include "event/follow.h"

struct set {
	struct list_head node;
	DECLARE_BITMAP(bits, PID_MAX_LIMIT);
};

unsigned long *lttng_followed_by_any __read_mostly;
static struct tracepoint *fork_tracepoint;
static LIST_HEAD(sets);
/* Guards changes to that list. The probe is attached while the list has a member. */
static DEFINE_MUTEX(sets_lock);

/* Every CPU reads the sets, so one is written only to change it. */
static void assign(unsigned long *bits, pid_t pid, bool followed)
{
	if (test_bit(pid, bits) != followed)
		assign_bit(pid, bits, followed);
}

/* The child has not run yet, so its bits are right before its first event. */
static void forked(void *any, struct task_struct *parent, struct task_struct *child)
{
	bool by_any = false;
	struct set *set;

	if (child->pid != child->tgid)
		return;
	assign(any, child->tgid, false);
	/* Partner: lttng_follow(). No process is left in a set without being in @any. */
	smp_mb();
	list_for_each_entry_lockless(set, &sets, node) {
		bool followed = test_bit(parent->tgid, set->bits);

		assign(set->bits, child->tgid, followed);
		by_any |= followed;
	}
	if (by_any)
		set_bit(child->tgid, any);
}

static int watch_forks(void)
{
	void *probe = LTTNG_PROBE_IF_IT_FITS(sched_process_fork, forked);
	unsigned long *any = lttng_followed_by_any;

	lockdep_assert_held(&sets_lock);
	fork_tracepoint = lttng_find_tracepoint("sched_process_fork");
	if (!probe || !fork_tracepoint)
		return lttng_refuse(-ENOSYS, "this kernel does not let us follow forks");
	if (any)
		bitmap_zero(any, PID_MAX_LIMIT);
	else
		any = kvcalloc(BITS_TO_LONGS(PID_MAX_LIMIT), sizeof(*any), GFP_KERNEL);
	if (!any)
		return -ENOMEM;
	/* Partner: lttng_may_follow_current(), whose load of a bit depends on this pointer. */
	smp_store_release(&lttng_followed_by_any, any);
	return lttng_tracepoint_attach(fork_tracepoint, probe, any);
}

static unsigned long *make_set(void)
{
	struct set *set = kvzalloc(sizeof(*set), GFP_KERNEL);
	int ret;

	if (!set)
		return ERR_PTR(-ENOMEM);
	mutex_lock(&sets_lock);
	ret = list_empty(&sets) ? watch_forks() : 0;
	if (!ret)
		list_add_rcu(&set->node, &sets);
	mutex_unlock(&sets_lock);
	if (!ret)
		return set->bits;
	kvfree(set);
	return ERR_PTR(ret);
}

int lttng_follow_none(unsigned long **set)
{
	unsigned long *made = *set ?: make_set();

	if (!IS_ERR(made))
		*set = made;
	return PTR_ERR_OR_ZERO(made);
}

int lttng_follow(unsigned long **set, pid_t pid)
{
	const struct task_struct *task;
	pid_t tgid;
	int ret;

	rcu_read_lock();
	task = pid_task(find_vpid(pid), PIDTYPE_PID);
	tgid = task ? task->tgid : 0;
	rcu_read_unlock();
	if (!tgid)
		return lttng_refuse(-ESRCH, "there is no process %d to follow", pid);
	ret = lttng_follow_none(set);
	if (ret)
		return ret;
	set_bit(tgid, *set);
	/* Partner: forked(), which may still be running for this process. */
	smp_mb__after_atomic();
	set_bit(tgid, lttng_followed_by_any);
	return 0;
}

void lttng_follow_end(unsigned long *bits)
{
	struct set *set;

	if (!bits)
		return;
	set = container_of(bits, struct set, bits[0]);
	mutex_lock(&sets_lock);
	list_del_rcu(&set->node);
	if (list_empty(&sets))
		lttng_tracepoint_detach(fork_tracepoint, forked, lttng_followed_by_any);
	mutex_unlock(&sets_lock);
	tracepoint_synchronize_unregister();
	kvfree(set);
}

static void followed_sets_exit(void)
{
	kvfree(lttng_followed_by_any);
}

LTTNG_PART(followed_sets, NULL, followed_sets_exit);

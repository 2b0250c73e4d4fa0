// SPDX-License-Identifier: GPL-2.0-only
/* Keeps each set of followed processes up to date, with a probe on forks. */
#include <linux/mm_types.h>
#include <linux/slab.h>
#include <linux/threads.h>
#include <trace/events/sched.h>

#include "base/refusal.h"
#include "base/tracepoint.h"
#include "event/follow.h"

static struct tracepoint *fork_tracepoint;

/* The child has not run yet, so its bit is right before its first event. */
static void forked(void *set, struct task_struct *parent, struct task_struct *child)
{
	bool followed = test_bit(parent->tgid, set);

	/* Every CPU reads the set, so it is written only to change it. */
	if (child->pid == child->tgid && test_bit(child->tgid, set) != followed)
		assign_bit(child->tgid, set, followed);
}

static unsigned long *make_set(void)
{
	void *probe = LTTNG_PROBE_IF_IT_FITS(sched_process_fork, forked);
	unsigned long *set;
	int ret;

	fork_tracepoint = lttng_find_tracepoint("sched_process_fork");
	if (!probe || !fork_tracepoint)
		return ERR_PTR(lttng_refuse(-ENOSYS, "this kernel does not let us follow forks"));
	set = kvcalloc(BITS_TO_LONGS(PID_MAX_LIMIT), sizeof(*set), GFP_KERNEL);
	if (!set)
		return ERR_PTR(-ENOMEM);
	ret = lttng_tracepoint_attach(fork_tracepoint, probe, set);
	if (ret) {
		kvfree(set);
		return ERR_PTR(ret);
	}
	return set;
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
	if (!ret)
		set_bit(tgid, *set);
	return ret;
}

void lttng_follow_end(unsigned long *set)
{
	if (!set)
		return;
	lttng_tracepoint_detach(fork_tracepoint, forked, set);
	tracepoint_synchronize_unregister();
	kvfree(set);
}

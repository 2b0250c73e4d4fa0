// SPDX-License-Identifier: GPL-2.0-only
/* Narrows sums to some processes, perhaps from an exec on, and to some cgroups. */
#include <linux/sched/signal.h>
#include <trace/events/task.h>

#include "base/refusal.h"
#include "base/tracepoint.h"
#include "compat/cgroup.h"
#include "event/follow.h"
#include "sums/probes.h"
#include "sums/sums.h"

/* An exec renames its task just where perf's enable_on_exec starts counting. */
static void on_rename(void *data, struct task_struct *task, const char *name)
{
	struct lttng_sums *sums = data;

	if (!current->in_execve || task_tgid(current) != READ_ONCE(sums->awaited))
		return;
	set_bit(current->tgid, sums->plan.followed);
	lttng_sums_refresh(NULL);
}

static int watch_execs(struct lttng_sums *sums)
{
	struct tracepoint *tracepoint = lttng_find_tracepoint("task_rename");
	void *probe = LTTNG_PROBE_IF_IT_FITS(task_rename, on_rename);

	if (!tracepoint || !probe)
		return lttng_refuse(-ENOSYS, "this kernel does not let us see an exec");
	return lttng_tracepoint_attach(tracepoint, probe, sums);
}

static struct pid *get_process(pid_t pid)
{
	struct task_struct *task;
	struct pid *process;

	rcu_read_lock();
	task = pid_task(find_vpid(pid), PIDTYPE_PID);
	process = task ? get_task_pid(task, PIDTYPE_TGID) : NULL;
	rcu_read_unlock();
	return process;
}

static int await_exec(struct lttng_sums *sums, pid_t pid)
{
	struct pid *old = sums->awaited, *process;
	bool had_set = sums->plan.followed;
	int ret;

	if (old && pid_has_task(old, PIDTYPE_TGID) && !test_bit(pid_nr(old), sums->plan.followed))
		return lttng_refuse(-EBUSY, "process %d has yet to exec", pid_vnr(old));
	process = get_process(pid);
	if (!process)
		return lttng_refuse(-ESRCH, "there is no process %d to follow", pid);
	ret = lttng_follow_none(&sums->plan.followed) ?: old ? 0 : watch_execs(sums);
	if (!ret) {
		/* Partner: on_rename(), which finds the set. It only compares the pointer. */
		smp_store_release(&sums->awaited, process);
	} else if (!had_set) {
		lttng_follow_end(sums->plan.followed);
		sums->plan.followed = NULL;
	}
	put_pid(ret ? process : old);
	return ret;
}

int lttng_sums_follow(struct lttng_sums *sums, pid_t pid, bool from_exec)
{
	int ret = sums->plan.followed ? 0 : lttng_sums_check_new(sums, "narrow the scope");

	lockdep_assert_held(&sums->lock);
	if (ret || from_exec)
		return ret ?: await_exec(sums, pid);
	ret = lttng_follow(&sums->plan.followed, pid);
	/* The process may be running where nothing else will happen for a long time. */
	if (!ret && sums->state == LTTNG_SUMS_STARTED)
		on_each_cpu_mask(sums->cpus, lttng_sums_refresh, NULL, true);
	return ret;
}

int lttng_sums_add_cgroup(struct lttng_sums *sums, int fd)
{
	struct lttng_sums_plan *plan = &sums->plan;
	int ret = lttng_sums_check_new(sums, "narrow the scope");
	struct cgroup *cgroup;

	if (ret)
		return ret;
	if (plan->nr_cgroups == ARRAY_SIZE(plan->cgroups))
		return lttng_refuse(-ENOSPC, "sums can be narrowed to %zu cgroups at most",
				    ARRAY_SIZE(plan->cgroups));
	cgroup = compat_cgroup_from_fd(fd);
	if (IS_ERR(cgroup))
		return lttng_refuse(PTR_ERR(cgroup), "it is not a cgroup of version 2");
	plan->cgroups[plan->nr_cgroups++] = cgroup;
	return 0;
}

/* No tally is running. */
void lttng_sums_free_scope(struct lttng_sums *sums)
{
	if (sums->awaited) {
		lttng_tracepoint_detach(lttng_find_tracepoint("task_rename"), on_rename, sums);
		tracepoint_synchronize_unregister();
		put_pid(sums->awaited);
	}
	lttng_follow_end(sums->plan.followed);
	for (unsigned int i = 0; i < sums->plan.nr_cgroups; i++)
		compat_cgroup_put(sums->plan.cgroups[i]);
}

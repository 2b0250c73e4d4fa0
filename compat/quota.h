/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whether a CPU quota (cpu.max) holds a task back. The scheduler's run queues are private, and no
 * tracepoint tells, so this is read from the task and from the scheduling entities above it.
 */
#ifndef TALLYTRACE_COMPAT_QUOTA_H
#define TALLYTRACE_COMPAT_QUOTA_H

#include <linux/cgroup.h>
#include <linux/sched.h>

#include "generated/features.h"

/* Quotas do not apply to real-time tasks. */
static __always_inline bool compat_obeys_quotas(const struct task_struct *task)
{
	return IS_ENABLED(CONFIG_CFS_BANDWIDTH) && task->prio >= MAX_RT_PRIO;
}

/*
 * Returns @cgroup, which is @task's, or the one above it whose quota has run out on the task's CPU;
 * otherwise NULL. The caller holds the lock of that CPU's run queue.
 */
static __always_inline struct cgroup *compat_throttled_cgroup(const struct task_struct *task,
							      struct cgroup *cgroup)
{
#if defined(COMPAT_TASK_THROTTLED)
	/* Since Linux 6.18 each task is taken off the run queue by itself. */
	return task->throttled ? cgroup : NULL;
#elif defined(COMPAT_GROUP_THROTTLED)
	if (!compat_obeys_quotas(task))
		return NULL;
	/* A throttled group is off its run queue although it has tasks that could run. */
	for (const struct sched_entity *group = task->se.parent; group; group = group->parent) {
		if (likely(group->on_rq) || !(task->se.on_rq || group->runnable_weight))
			continue;
		/* Under version 1 the scheduler's groups are not the cgroups that we know. */
		if (!cgroup_subsys_on_dfl(cpu_cgrp_subsys) || group->depth >= cgroup->level)
			return cgroup;
		return cgroup->ancestors[group->depth + 1];
	}
#endif
	return NULL;
}

#endif

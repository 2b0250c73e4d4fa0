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

#if defined(COMPAT_GROUP_THROTTLED) && !defined(COMPAT_TASK_THROTTLED)

/* A throttled group is off its run queue although it has tasks that could run. */
static __always_inline const struct sched_entity *compat_throttled_group(
	const struct task_struct *task)
{
	const struct sched_entity *group = compat_obeys_quotas(task) ? task->se.parent : NULL;

	while (group && (likely(group->on_rq) || !(task->se.on_rq || group->runnable_weight)))
		group = group->parent;
	return group;
}

/* The caller of these two holds the lock of the task's run queue. */
static __always_inline bool compat_is_throttled(const struct task_struct *task)
{
	return compat_throttled_group(task);
}

/* Returns @cgroup, which is @task's, or the one above it whose quota has run out; or NULL. */
static inline struct cgroup *compat_throttled_cgroup(const struct task_struct *task,
						     struct cgroup *cgroup)
{
	const struct sched_entity *group = compat_throttled_group(task);

	if (!group)
		return NULL;
	/* Under version 1 the scheduler's groups are not the cgroups that we know. */
	if (!cgroup_subsys_on_dfl(cpu_cgrp_subsys) || group->depth >= cgroup->level)
		return cgroup;
	return cgroup->ancestors[group->depth + 1];
}

#else

static __always_inline bool compat_is_throttled(const struct task_struct *task)
{
#ifdef COMPAT_TASK_THROTTLED
	/* Since Linux 6.18 each task is taken off the run queue by itself. */
	return task->throttled;
#else
	return false;
#endif
}

static inline struct cgroup *compat_throttled_cgroup(const struct task_struct *task,
						     struct cgroup *cgroup)
{
	return compat_is_throttled(task) ? cgroup : NULL;
}

#endif

#endif

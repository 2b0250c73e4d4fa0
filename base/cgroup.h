/* SPDX-License-Identifier: GPL-2.0-only */
/* A task's cgroup in the unified hierarchy (cgroup v2). */
#ifndef TALLYTRACE_BASE_CGROUP_H
#define TALLYTRACE_BASE_CGROUP_H

#include <linux/cgroup.h>

#ifdef CONFIG_CGROUPS

/* In any context, with preemption off. The raw read has no lockdep check that could be traced. */
static __always_inline struct cgroup *lttng_task_cgroup(const struct task_struct *task)
{
	return rcu_dereference_raw(task->cgroups)->dfl_cgrp;
}

/* The id is also the inode number of the cgroup's folder. It is 0 on a kernel without cgroups. */
static __always_inline u64 lttng_task_cgroup_id(const struct task_struct *task)
{
	return cgroup_id(lttng_task_cgroup(task));
}

#else

static inline struct cgroup *lttng_task_cgroup(const struct task_struct *task)
{
	return NULL;
}

static inline u64 lttng_task_cgroup_id(const struct task_struct *task)
{
	return 0;
}

#endif

#endif

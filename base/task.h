/* SPDX-License-Identifier: GPL-2.0-only */
/* Facts about tasks that are safe to ask for in any context, even of a task that is exiting. */
#ifndef TALLYTRACE_BASE_TASK_H
#define TALLYTRACE_BASE_TASK_H

#include <linux/cred.h>
#include <linux/nsproxy.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

enum lttng_namespace {
	LTTNG_NS_CGROUP,
	LTTNG_NS_IPC,
	LTTNG_NS_MNT,
	LTTNG_NS_NET,
	LTTNG_NS_UTS,
	LTTNG_NS_TIME,
};

/* LTTng's priorities are the kernel's less 100. */
static __always_inline int lttng_prio(int prio)
{
	return prio - MAX_RT_PRIO;
}

/* NULL once the task has been reaped. */
static inline struct pid_namespace *lttng_task_pid_ns(const struct task_struct *task)
{
	return ns_of_pid(READ_ONCE(task->thread_pid));
}

/* These need preemption off or the RCU read lock. Ids are 0 where there is none. */
pid_t lttng_task_pid_in(const struct task_struct *task, enum pid_type type,
			const struct pid_namespace *ns);
const struct task_struct *lttng_task_parent(const struct task_struct *task);

static inline pid_t lttng_task_vpid(const struct task_struct *task, enum pid_type type)
{
	return lttng_task_pid_in(task, type, lttng_task_pid_ns(task));
}

/* Finds out where a mount namespace has its number, if /proc is mounted. Opens a file. */
void lttng_namespaces_learn(void);
/* Whether this kernel lets us have the number. */
bool lttng_namespace_known(enum lttng_namespace kind);
/* The inode number, or 0. @proxy may be NULL. */
u32 lttng_namespace_number(const struct nsproxy *proxy, enum lttng_namespace kind);

/* Calls @visit, which may sleep, for each thread but the idle ones, until it returns an error. */
int lttng_walk_tasks(int (*visit)(struct task_struct *task, void *data), void *data);

#endif

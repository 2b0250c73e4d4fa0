// SPDX-License-Identifier: GPL-2.0-only
/* Reads the ids and namespaces of tasks, and walks over all threads. */
#include <linux/cgroup.h>
#include <linux/fs.h>
#include <linux/ipc_namespace.h>
#include <linux/time_namespace.h>
#include <linux/utsname.h>
#include <net/net_namespace.h>

#include "base/file.h"
#include "base/task.h"

/* Where struct mnt_namespace, which is private to the VFS, has its ns_common. */
static long mnt_ns_offset = -1;

pid_t lttng_task_pid_in(const struct task_struct *task, enum pid_type type,
			const struct pid_namespace *ns)
{
	const struct pid *pid = READ_ONCE(task->thread_pid);

	if (pid && type != PIDTYPE_PID)
		pid = READ_ONCE(task->signal->pids[type]);
	if (!pid || !ns || ns->level > pid->level || pid->numbers[ns->level].ns != ns)
		return 0;
	return pid->numbers[ns->level].nr;
}

/* A reaped task's pointer to its parent is no longer kept up to date, so it is not followed. */
const struct task_struct *lttng_task_parent(const struct task_struct *task)
{
	return pid_alive(task) ? rcu_dereference_raw(task->real_parent) : NULL;
}

/* The inode of a namespace's file points to its ns_common, which gives away the offset. */
void lttng_namespaces_learn(void)
{
	const struct inode *inode;
	unsigned long offset;
	struct file *file;

	/* An exiting task has no namespaces to learn from. */
	if (READ_ONCE(mnt_ns_offset) >= 0 || !current->nsproxy)
		return;
	file = lttng_open_file("/proc/thread-self/ns/mnt");
	if (IS_ERR(file))
		return;
	inode = file_inode(file);
	offset = (unsigned long)inode->i_private - (unsigned long)current->nsproxy->mnt_ns;
	if (offset < PAGE_SIZE &&
	    ((const struct ns_common *)inode->i_private)->inum == inode->i_ino)
		WRITE_ONCE(mnt_ns_offset, offset);
	filp_close(file, NULL);
}

bool lttng_namespace_known(enum lttng_namespace kind)
{
	return lttng_namespace_number(init_task.nsproxy, kind);
}

u32 lttng_namespace_number(const struct nsproxy *proxy, enum lttng_namespace kind)
{
	long offset = READ_ONCE(mnt_ns_offset);

	if (!proxy)
		return 0;
	switch (kind) {
	case LTTNG_NS_MNT:
		if (offset < 0 || !proxy->mnt_ns)
			return 0;
		return ((const struct ns_common *)((const u8 *)proxy->mnt_ns + offset))->inum;
	case LTTNG_NS_UTS:
		return proxy->uts_ns->ns.inum;
#ifdef CONFIG_CGROUPS
	case LTTNG_NS_CGROUP:
		return proxy->cgroup_ns->ns.inum;
#endif
#ifdef CONFIG_IPC_NS
	case LTTNG_NS_IPC:
		return proxy->ipc_ns->ns.inum;
#endif
#ifdef CONFIG_NET_NS
	case LTTNG_NS_NET:
		return proxy->net_ns->ns.inum;
#endif
#ifdef CONFIG_TIME_NS
	case LTTNG_NS_TIME:
		return proxy->time_ns->ns.inum;
#endif
	default:
		return 0;
	}
}

/* The walk goes by thread id, so that no lock is held from one thread to the next. */
int lttng_walk_tasks(int (*visit)(struct task_struct *task, void *data), void *data)
{
	int number = 1, ret = 0;

	while (!ret) {
		struct task_struct *task;
		struct pid *pid;

		rcu_read_lock();
		pid = find_ge_pid(number, &init_pid_ns);
		number = pid_nr(pid) + 1;
		task = get_pid_task(pid, PIDTYPE_PID);
		rcu_read_unlock();
		if (!pid)
			break;
		if (task) {
			ret = visit(task, data);
			put_task_struct(task);
		}
		cond_resched();
	}
	return ret;
}

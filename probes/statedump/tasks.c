// SPDX-License-Identifier: GPL-2.0-only
/* The state dump of threads, their namespaces and their open files. */
#include <linux/fdtable.h>
#include <linux/fs.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "probes/statedump/statedump.h"

/* Descriptors dumped under one hold of their table's lock. */
#define FILE_BATCH   64
#define MODE_UNKNOWN 5

enum status {
	STATUS_OTHER,
	STATUS_FORKED,
	STATUS_WAITING_FOR_CPU,
	STATUS_ZOMBIE = 4,
	STATUS_SLEEPING,
	STATUS_DEAD = 7,
};

struct dump {
	const struct lttng_session *session;
	struct xarray tables; /* those that are dumped, by address */
	bool namespaces[LTTNG_NS_TIME + 1];
	const struct files_struct *files;
	unsigned int batch;
	char path[PATH_MAX];
};

/* Viewers take a running thread for a waiting one until they see it switched to. */
static enum status status_of(const struct task_struct *task)
{
	unsigned int state = READ_ONCE(task->__state);

	if (task->exit_state)
		return task->exit_state == EXIT_ZOMBIE ? STATUS_ZOMBIE : STATUS_DEAD;
	if (state == TASK_RUNNING)
		return STATUS_WAITING_FOR_CPU;
	if (state == TASK_NEW)
		return STATUS_FORKED;
	return state & TASK_NORMAL ? STATUS_SLEEPING : STATUS_OTHER;
}

static void dump_ids(const struct lttng_session *session, const struct task_struct *task)
{
	const struct task_struct *parent = lttng_task_parent(task);
	const struct cred *cred = __task_cred(task);

	lttng_dump(session, LTTNG_DUMP_PROCESS, task->pid, task->tgid, parent ? parent->tgid : 0,
		   LTTNG_POINTER(task->comm), !!(task->flags & PF_KTHREAD), MODE_UNKNOWN, 0,
		   status_of(task), task_cpu(task), LTTNG_POINTER(task->files));
	for (const struct pid_namespace *ns = lttng_task_pid_ns(task); ns; ns = ns->parent)
		lttng_dump(session, LTTNG_DUMP_PID_NS, task->pid,
			   lttng_task_pid_in(task, PIDTYPE_PID, ns),
			   lttng_task_pid_in(task, PIDTYPE_TGID, ns),
			   parent ? lttng_task_pid_in(parent, PIDTYPE_TGID, ns) : 0, ns->level,
			   ns->ns.inum);
	for (struct user_namespace *ns = cred->user_ns; ns; ns = ns->parent)
		lttng_dump(session, LTTNG_DUMP_USER_NS, task->pid, from_kuid_munged(ns, cred->uid),
			   from_kgid_munged(ns, cred->gid), ns->level, ns->ns.inum);
}

/* Returns the next descriptor to dump if the batch is full. */
static int dump_file(const void *data, struct file *file, unsigned int fd)
{
	struct dump *dump = (struct dump *)data;
	const char *path = d_path(&file->f_path, dump->path, sizeof(dump->path));
	bool closes = test_bit(fd, files_fdtable(dump->files)->close_on_exec);

	lttng_dump(dump->session, LTTNG_DUMP_FILE, LTTNG_POINTER(dump->files), fd,
		   file->f_flags | (closes ? O_CLOEXEC : 0), (__force u32)file->f_mode,
		   LTTNG_POINTER(IS_ERR(path) ? "(too long)" : path));
	return --dump->batch ? 0 : fd + 1;
}

static int dump_files(struct dump *dump, struct task_struct *task)
{
	int ret, next = 0;

	dump->files = READ_ONCE(task->files);
	if (!dump->files || !lttng_dump_wanted(LTTNG_DUMP_FILE))
		return 0;
	ret = xa_insert(&dump->tables, (unsigned long)dump->files / sizeof(*dump->files),
			xa_mk_value(1), GFP_KERNEL);
	if (ret)
		return ret == -EBUSY ? 0 : ret;
	do {
		dump->batch = FILE_BATCH;
		task_lock(task);
		next = task->files == dump->files ? iterate_fd(task->files, next, dump_file, dump) :
						    0;
		task_unlock(task);
		cond_resched();
	} while (next);
	return 0;
}

static int dump_task(struct task_struct *task, void *data)
{
	struct dump *dump = data;

	task_lock(task);
	rcu_read_lock();
	dump_ids(dump->session, task);
	for (int kind = 0; task->nsproxy && kind <= LTTNG_NS_TIME; kind++)
		if (dump->namespaces[kind])
			lttng_dump(dump->session, LTTNG_DUMP_NAMESPACE + kind, task->pid,
				   lttng_namespace_number(task->nsproxy, kind));
	rcu_read_unlock();
	task_unlock(task);
	return dump_files(dump, task);
}

int lttng_dump_tasks(const struct lttng_session *session)
{
	bool wanted = false;
	struct dump *dump;
	int ret;

	for (int event = LTTNG_DUMP_PROCESS; event <= LTTNG_DUMP_FILE; event++)
		wanted |= lttng_dump_wanted(event);
	if (!wanted)
		return 0;
	dump = kzalloc(sizeof(*dump), GFP_KERNEL);
	if (!dump)
		return -ENOMEM;
	dump->session = session;
	xa_init(&dump->tables);
	for (int kind = 0; kind <= LTTNG_NS_TIME; kind++)
		dump->namespaces[kind] = lttng_namespace_known(kind);
	ret = lttng_walk_tasks(dump_task, dump);
	xa_destroy(&dump->tables);
	kfree(dump);
	return ret;
}

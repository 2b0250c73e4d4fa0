// SPDX-License-Identifier: GPL-2.0-only
/* /proc/lttng, and the lists that it gives. */
#include <linux/proc_fs.h>
#include <linux/slab.h>
#include <tallytrace/sums.h>

#include "abi/abi.h"
#include "base/part.h"
#include "base/task.h"
#include "base/version.h"
#include "ctf/text.h"
#include "probes/probes.h"

static struct proc_dir_entry *proc_entry;

static ssize_t list_read(struct file *file, char __user *to, size_t size, loff_t *position)
{
	const struct ctf_text *text = file->private_data;

	return simple_read_from_buffer(to, size, position, text->data, text->length);
}

static int list_release(struct inode *inode, struct file *file)
{
	if (file->private_data)
		ctf_text_free(file->private_data);
	kfree(file->private_data);
	return 0;
}

static const struct file_operations list_fops = {
	.owner = THIS_MODULE,
	.read = list_read,
	.release = list_release,
};

static int list_tracepoints(struct ctf_text *text)
{
	const struct lttng_source *source;

	mutex_lock(&lttng_lock);
	list_for_each_entry(source, &lttng_sources, node)
		if (source->flags & LTTNG_SOURCE_TRACEPOINT)
			ctf_printf(text, "event { name = %s; };\n", source->desc->name);
	mutex_unlock(&lttng_lock);
	return 0;
}

static int list_syscalls(struct ctf_text *text)
{
	lttng_syscalls_list(text);
	return 0;
}

static struct ctf_text *make_list(int (*write)(struct ctf_text *text))
{
	struct ctf_text *text = kzalloc(sizeof(*text), GFP_KERNEL);
	int ret;

	if (!text)
		return ERR_PTR(-ENOMEM);
	ret = write(text) ?: ctf_text_commit(text, 0);
	if (!ret)
		return text;
	ctf_text_free(text);
	kfree(text);
	return ERR_PTR(ret);
}

static int list_fd(int (*write)(struct ctf_text *text))
{
	struct lttng_fd fd;

	return lttng_fd_begin(&fd, "[lttng-list]", &list_fops) ?:
		       lttng_fd_finish(&fd, make_list(write));
}

int lttng_give_refusal(void __user *to)
{
	struct tallytrace_abi_refusal refusal = {};

	if (get_user(refusal.size, (const u32 __user *)to))
		return -EFAULT;
	if (refusal.size < sizeof(refusal))
		return -EINVAL;
	lttng_refusal_take(&refusal);
	return lttng_copy_out(to, &refusal);
}

static int prepare_to_trace(void)
{
	/* /proc may have been mounted since we were loaded. */
	lttng_namespaces_learn();
	/* A trace shows kernel addresses and memory, as tracefs does. */
	return lttng_check_lockdown(LOCKDOWN_TRACEFS, "tracing");
}

static long root_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	static const struct lttng_abi_tracer_version tracer_version = { LTTNG_TRACER_MAJOR,
									LTTNG_TRACER_MINOR,
									LTTNG_TRACER_PATCH };
	static const struct lttng_abi_version abi_version = { LTTNG_ABI_MAJOR, LTTNG_ABI_MINOR };
	void __user *arg = (void __user *)value;

	if (command == TALLYTRACE_IOC_REFUSAL)
		return lttng_give_refusal(arg);
	lttng_refusal_take(NULL);
	switch (command) {
	case LTTNG_SESSION:
		return prepare_to_trace() ?: lttng_session_fd();
	case LTTNG_NOTIFIER_GROUP:
		return prepare_to_trace() ?: lttng_notifier_group_fd();
	case TALLYTRACE_IOC_SUMS:
		return prepare_to_trace() ?: lttng_sums_fd(arg);
	case LTTNG_TRACER_VERSION:
		return lttng_copy_out(arg, &tracer_version);
	case LTTNG_ABI_VERSION:
		return lttng_copy_out(arg, &abi_version);
	case LTTNG_TRACEPOINT_LIST:
		return list_fd(list_tracepoints);
	case LTTNG_SYSCALL_LIST:
		return list_fd(list_syscalls);
	case TALLYTRACE_IOC_CGROUP_LIST:
		return list_fd(lttng_cgroups_list);
	case LTTNG_WAIT_QUIESCENT:
		synchronize_rcu();
		return 0;
	default:
		return -ENOTTY;
	}
}

/* The capability is checked because an administrator can change the files' modes. */
static int root_open(struct inode *inode, struct file *file)
{
	return capable(CAP_SYS_ADMIN) ? 0 : -EPERM;
}

const struct file_operations lttng_control_fops = {
	LTTNG_IOCTL_FOPS(root_ioctl),
	.open = root_open,
};

/* procfs takes no reference to a module, but removing an entry waits for these two. */
static int proc_open(struct inode *inode, struct file *file)
{
	return root_open(inode, file) ?: try_module_get(THIS_MODULE) ? 0 : -ENODEV;
}

static int proc_release(struct inode *inode, struct file *file)
{
	module_put(THIS_MODULE);
	return 0;
}

static const struct proc_ops root_ops = {
	.proc_open = proc_open,
	.proc_release = proc_release,
	.proc_ioctl = root_ioctl,
#ifdef CONFIG_COMPAT
	.proc_compat_ioctl = root_ioctl,
#endif
};

static int __init abi_init(void)
{
	lttng_namespaces_learn();
	proc_entry = proc_create("lttng", 0600, NULL, &root_ops);
	if (!proc_entry)
		return -ENOMEM;
	lttng_debugfs_init();
	return 0;
}

static void abi_exit(void)
{
	lttng_debugfs_exit();
	proc_remove(proc_entry);
}

LTTNG_PART(abi, abi_init, abi_exit);

// SPDX-License-Identifier: GPL-2.0-only
/* A sums descriptor. Whoever holds one may use it, so that a reader can give up its privileges. */
#include <linux/slab.h>

#include "abi/abi.h"
#include "compat/cgroup.h"
#include "sums/needs.h"
#include "sums/spans.h"
#include "sums/sums.h"

/* Gives back an argument that lttng_copy_sized() has read, as far as the caller knows of it. */
#define copy_back(to, from) \
	(copy_to_user(to, from, min_t(size_t, (from)->size, sizeof(*(from)))) ? -EFAULT : 0)

/* It is called with no lock held, because it reads files. */
static int add_counter(struct lttng_sums *sums, const void __user *from)
{
	struct tallytrace_abi_sums_counter request;
	int ret = lttng_copy_sized(&request, sizeof(request), from);
	struct lttng_spec spec;

	if (ret)
		return ret;
	if (request.reserved || !memchr(request.name, 0, sizeof(request.name)))
		return lttng_refuse(-EINVAL,
				    "a counter's name has no end, or a reserved field is set");
	ret = lttng_spec_from_abi(&spec, &request.counter) ?: mutex_lock_killable(&sums->lock);
	if (ret)
		return ret;
	ret = lttng_sums_add_counter(sums, &spec, request.name);
	mutex_unlock(&sums->lock);
	return ret;
}

static int follow(struct lttng_sums *sums, const void __user *from)
{
	struct tallytrace_abi_sums_process request;
	int ret = lttng_copy_sized(&request, sizeof(request), from);

	if (!ret && request.flags & ~TALLYTRACE_ABI_FROM_EXEC)
		return lttng_refuse(-EINVAL, "unknown flags for following a process");
	return ret ?: lttng_sums_follow(sums, request.pid, request.flags);
}

static int add_cgroup(struct lttng_sums *sums, const void __user *from)
{
	struct tallytrace_abi_sums_cgroup request;

	return lttng_copy_sized(&request, sizeof(request), from) ?:
		       lttng_sums_add_cgroup(sums, request.fd);
}

static int end_interval(struct lttng_sums *sums, void __user *arg)
{
	struct tallytrace_abi_interval interval;

	/* It is written back first too, so that a bad address does not cost an interval. */
	return lttng_copy_sized(&interval, sizeof(interval), arg) ?:
		       copy_back(arg, &interval)		  ?:
		       lttng_sums_end_interval(sums, &interval)	  ?:
								    copy_back(arg, &interval);
}

static int give_rows(const struct lttng_sums *sums, const void __user *from)
{
	size_t size = sums->plan.row_size - offsetof(struct lttng_row, abi);
	struct tallytrace_abi_rows request;
	int ret = lttng_copy_sized(&request, sizeof(request), from);
	const struct lttng_row *row;
	u32 done = 0;

	if (ret)
		return ret;
	while (done < request.count &&
	       (row = lttng_sums_row(sums, request.cpu, request.first + done))) {
		if (copy_to_user(u64_to_user_ptr(request.rows) + done * size,
				 (const u8 *)row + offsetof(struct lttng_row, abi), size))
			return -EFAULT;
		done++;
		cond_resched();
	}
	return done;
}

static int give_path(const struct lttng_sums *sums, const void __user *from)
{
	struct tallytrace_abi_row_path request;
	int ret = lttng_copy_sized(&request, sizeof(request), from);
	const struct lttng_row *row;
	size_t size;
	char *path;

	if (ret)
		return ret;
	row = lttng_sums_row(sums, request.cpu, request.row);
	size = min_t(size_t, request.path_size, PATH_MAX);
	if (!row || !row->cgroup || !size)
		return lttng_refuse(-EINVAL, "that row has no cgroup, or its path has no room");
	path = kmalloc(size, GFP_KERNEL);
	if (!path)
		return -ENOMEM;
	/* Kernels differ in what they return for a path that they have cut. */
	path[0] = '\0';
	compat_cgroup_path(row->cgroup, path, size);
	path[size - 1] = '\0';
	ret = copy_to_user(u64_to_user_ptr(request.path), path, strlen(path) + 1) ? -EFAULT : 0;
	kfree(path);
	return ret;
}

static int give_span(const struct lttng_sums *sums, void __user *arg)
{
	struct tallytrace_abi_span span;

	if (sums->state == LTTNG_SUMS_NEW || !(sums->needs & BIT(LTTNG_NEED_SPANS)))
		return lttng_refuse(-EINVAL, "these sums have no spans");
	return lttng_copy_sized(&span, sizeof(span), arg) ?:
		       lttng_span_describe(&span)	  ?:
							    copy_back(arg, &span);
}

static int locked_ioctl(struct lttng_sums *sums, unsigned int command, void __user *arg)
{
	switch (command) {
	case TALLYTRACE_IOC_SUMS_FOLLOW:
		return follow(sums, arg);
	case TALLYTRACE_IOC_SUMS_CGROUP:
		return add_cgroup(sums, arg);
	case TALLYTRACE_IOC_SUMS_START:
		return lttng_sums_start(sums);
	case TALLYTRACE_IOC_SUMS_STOP:
		return lttng_sums_stop(sums);
	case TALLYTRACE_IOC_SUMS_INTERVAL:
		return end_interval(sums, arg);
	case TALLYTRACE_IOC_SUMS_ROWS:
		return give_rows(sums, arg);
	case TALLYTRACE_IOC_SUMS_PATH:
		return give_path(sums, arg);
	case TALLYTRACE_IOC_SUMS_SPAN:
		return give_span(sums, arg);
	default:
		return -ENOTTY;
	}
}

static long sums_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	struct lttng_sums *sums = file->private_data;
	void __user *arg = (void __user *)value;
	int ret;

	if (command == TALLYTRACE_IOC_REFUSAL)
		return lttng_give_refusal(arg);
	lttng_refusal_take(NULL);
	if (command == TALLYTRACE_IOC_SUMS_COUNTER)
		return add_counter(sums, arg);
	ret = mutex_lock_killable(&sums->lock);
	if (ret)
		return ret;
	ret = locked_ioctl(sums, command, arg);
	mutex_unlock(&sums->lock);
	return ret;
}

static int sums_release(struct inode *inode, struct file *file)
{
	if (file->private_data)
		lttng_sums_destroy(file->private_data);
	return 0;
}

static const struct file_operations sums_fops = {
	LTTNG_IOCTL_FOPS(sums_ioctl),
	.release = sums_release,
};

int lttng_sums_fd(const void __user *from)
{
	struct tallytrace_abi_sums request;
	int ret = lttng_copy_sized(&request, sizeof(request), from);
	cpumask_var_t cpus;
	struct lttng_fd fd;

	if (ret)
		return ret;
	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	if (!request.cpus_size)
		cpumask_copy(cpus, cpu_possible_mask);
	else if (copy_from_user(cpumask_bits(cpus), u64_to_user_ptr(request.cpus),
				min_t(size_t, request.cpus_size, cpumask_size())))
		ret = -EFAULT;
	cpumask_and(cpus, cpus, cpu_possible_mask);
	ret = ret ?: lttng_fd_begin(&fd, "[tallytrace-sums]", &sums_fops);
	ret = ret ?: lttng_fd_finish(&fd, lttng_sums_create(&request, cpus));
	free_cpumask_var(cpus);
	return ret;
}

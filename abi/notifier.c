// SPDX-License-Identifier: GPL-2.0-only
/* A notifier group, and its notifiers, queue and error counter. Each keeps the group alive. */
#include "abi/abi.h"
#include "sink/notifier.h"

static int group_release(struct inode *inode, struct file *file)
{
	if (file->private_data)
		lttng_notifier_group_put(file->private_data);
	return 0;
}

static struct lttng_notifier_group *share(struct lttng_notifier_group *group, int error)
{
	if (error)
		return ERR_PTR(error);
	kref_get(&group->kref);
	return group;
}

static ssize_t queue_read(struct kiocb *iocb, struct iov_iter *to)
{
	struct lttng_notifier_group *group = iocb->ki_filp->private_data;

	for (;;) {
		ssize_t ret = lttng_notifier_group_read(group, to);

		if (ret != -EAGAIN || iocb->ki_filp->f_flags & O_NONBLOCK)
			return ret;
		ret = wait_event_interruptible(group->readers,
					       lttng_notifier_group_readable(group));
		if (ret)
			return ret;
	}
}

static __poll_t queue_poll(struct file *file, poll_table *table)
{
	struct lttng_notifier_group *group = file->private_data;

	poll_wait(file, &group->readers, table);
	return lttng_notifier_group_readable(group) ? EPOLLIN | EPOLLRDNORM : 0;
}

static const struct file_operations queue_fops = {
	.owner = THIS_MODULE,
	.read_iter = queue_read,
	.poll = queue_poll,
	.release = group_release,
};

static atomic64_t *find_slot(struct lttng_error_counter *errors, const void __user *from)
{
	struct lttng_abi_counter_index index;

	if (lttng_copy_in(&index, from))
		return ERR_PTR(-EFAULT);
	if (index.nr_dimensions != 1)
		return ERR_PTR(-EINVAL);
	if (index.indexes[0] >= errors->size)
		return ERR_PTR(-EOVERFLOW);
	return &errors->slots[index.indexes[0]];
}

static long counter_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	struct lttng_error_counter *errors =
		((struct lttng_notifier_group *)file->private_data)->errors;
	struct lttng_abi_counter_aggregate __user *sum = (void __user *)arg;
	struct lttng_abi_counter_read __user *part = (void __user *)arg;
	struct lttng_abi_counter_value value = {};
	atomic64_t *slot;
	s32 cpu;

	lttng_refusal_take(NULL);
	if (command != LTTNG_COUNTER_READ && command != LTTNG_COUNTER_AGGREGATE &&
	    command != LTTNG_COUNTER_CLEAR)
		return -ENOSYS;
	slot = find_slot(errors, (const void __user *)arg);
	if (IS_ERR(slot))
		return PTR_ERR(slot);
	if (command == LTTNG_COUNTER_CLEAR) {
		atomic64_set(slot, 0);
		return 0;
	}
	value.value = atomic64_read(slot);
	if (errors->narrow && value.value > S32_MAX) {
		value.value = (s32)value.value;
		value.overflow = true;
	}
	if (command == LTTNG_COUNTER_AGGREGATE)
		return lttng_copy_out(&sum->value, &value);
	if (lttng_copy_in(&cpu, &part->cpu))
		return -EFAULT;
	/* The whole count belongs to no CPU. */
	if (cpu != -1)
		value = (struct lttng_abi_counter_value){};
	return lttng_copy_out(&part->value, &value);
}

static const struct file_operations counter_fops = {
	LTTNG_IOCTL_FOPS(counter_ioctl),
	.release = group_release,
};

static int count_errors(struct lttng_notifier_group *group, const void __user *from)
{
	struct lttng_abi_counter request;

	if (lttng_copy_in(&request, from))
		return -EFAULT;
	if (request.arithmetic || request.width > 1 || request.nr_dimensions != 1)
		return lttng_refuse(-EINVAL, "an error counter is modular, with one dimension");
	return lttng_notifier_group_count_errors(group, request.dimensions[0].size, !request.width);
}

static long notifier_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	const struct lttng_notifier *notifier = file->private_data;

	return lttng_enabler_ioctl(notifier->enabler, command, (void __user *)arg);
}

static int notifier_release(struct inode *inode, struct file *file)
{
	if (file->private_data)
		lttng_notifier_destroy(file->private_data);
	return 0;
}

static const struct file_operations notifier_fops = {
	LTTNG_IOCTL_FOPS(notifier_ioctl),
	.release = notifier_release,
};

static struct lttng_notifier *make_notifier(struct lttng_notifier_group *group,
					    const void __user *from)
{
	struct lttng_abi_notifier request;
	struct lttng_selector selector;
	int ret = lttng_copy_in(&request, from) ?: lttng_make_selector(&selector, &request.event);

	if (ret)
		return ERR_PTR(ret);
	return lttng_notifier_create(group, &selector, request.event.token, request.error_index);
}

static long group_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	struct lttng_notifier_group *group = file->private_data;
	const void __user *arg = (const void __user *)value;
	struct lttng_fd fd;

	lttng_refusal_take(NULL);
	switch (command) {
	case LTTNG_NOTIFICATION_FD:
		return lttng_fd_begin(&fd, "[lttng-notifications]", &queue_fops) ?:
			       lttng_fd_finish(&fd, share(group, 0));
	case LTTNG_COUNTER:
		return lttng_fd_begin(&fd, "[lttng-counter]", &counter_fops) ?:
			       lttng_fd_finish(&fd, share(group, count_errors(group, arg)));
	case LTTNG_NOTIFIER_CREATE:
		return lttng_fd_begin(&fd, "[lttng-notifier]", &notifier_fops) ?:
			       lttng_fd_finish(&fd, make_notifier(group, arg));
	default:
		return -ENOTTY;
	}
}

static const struct file_operations group_fops = {
	LTTNG_IOCTL_FOPS(group_ioctl),
	.release = group_release,
};

int lttng_notifier_group_fd(void)
{
	struct lttng_fd fd;

	return lttng_fd_begin(&fd, "[lttng-notifier-group]", &group_fops) ?:
		       lttng_fd_finish(&fd, lttng_notifier_group_create() ?: ERR_PTR(-ENOMEM));
}

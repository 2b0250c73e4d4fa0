// SPDX-License-Identifier: GPL-2.0-only
/* A notifier group, and its notifiers, queue and error counter. Each keeps the group alive. */
#include "abi/abi.h"
#include "abi/slots.h"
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

static long counter_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	const struct lttng_notifier_group *group = file->private_data;

	lttng_refusal_take(NULL);
	return lttng_slots_ioctl(group->errors, command, (void __user *)arg);
}

static const struct file_operations counter_fops = {
	LTTNG_IOCTL_FOPS(counter_ioctl),
	.release = group_release,
};

static int read_old_request(struct lttng_slots_config *config, const void __user *from)
{
	struct lttng_abi_counter request;

	if (lttng_copy_in(&request, from))
		return -EFAULT;
	if (request.arithmetic || request.width > 1 || request.nr_dimensions != 1)
		return lttng_refuse(-EINVAL, "an error counter is modular, with one dimension");
	*config = (struct lttng_slots_config){ request.dimensions[0].size, !request.width };
	return 0;
}

/* lttng-tools 2.16 asks for it as for a map. */
static int count_errors(struct lttng_notifier_group *group, unsigned int command,
			const void __user *from)
{
	struct lttng_map_request request;
	int ret = command == LTTNG_MAP ? lttng_read_map_request(&request, from) :
					 read_old_request(&request.slots, from);

	return ret ?: lttng_notifier_group_count_errors(group, &request.slots);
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
	case LTTNG_MAP:
		return lttng_fd_begin(&fd, "[lttng-counter]", &counter_fops) ?:
									       lttng_fd_finish(&fd,
											       share(group, count_errors(group, command, arg)));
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

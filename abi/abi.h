/* SPDX-License-Identifier: GPL-2.0-only */
/* The descriptors that user space holds: one file for each kind. */
#ifndef TALLYTRACE_ABI_H
#define TALLYTRACE_ABI_H

#include <linux/fs.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/uaccess.h>

#include "base/refusal.h"
#include "event/enabler.h"
#include "lttng-events.h"

struct ring_stream;

/* Arguments that are not pointers use only their low 32 bits. */
#define LTTNG_IOCTL_FOPS(ioctl) \
	.owner = THIS_MODULE, .unlocked_ioctl = (ioctl), .compat_ioctl = compat_ptr_ioctl

/*
 * A descriptor is made before its object, so that nothing can fail once the object
 * exists. lttng_fd_finish() installs it, or if @object is an error, drops it and
 * returns that. A release function must therefore accept a file with no object.
 */
struct lttng_fd {
	int number;
	struct file *file;
};

int lttng_fd_begin(struct lttng_fd *fd, const char *name, const struct file_operations *fops);
int lttng_fd_finish(const struct lttng_fd *fd, void *object);

/* Reads the argument of one of our own commands, which starts with its size. */
int lttng_copy_sized(void *to, size_t size, const void __user *from);
/* Answers TALLYTRACE_IOC_REFUSAL. */
int lttng_give_refusal(void __user *to);
#define lttng_copy_in(to, from)	 (copy_from_user(to, from, sizeof(*(to))) ? -EFAULT : 0)
#define lttng_copy_out(to, from) (copy_to_user(to, from, sizeof(*(from))) ? -EFAULT : 0)

/* A stream's "unsigned long" is narrower for a 32-bit caller, and so is the command's number. */
unsigned int lttng_native_command(unsigned int command);
int lttng_put_long(unsigned long value, void __user *to);

/* Each returns a new descriptor, or an error. */
int lttng_session_fd(void);
int lttng_channel_fd(struct lttng_session *session, const struct lttng_abi_channel *request,
		     const struct cpumask *cpus);
int lttng_metadata_fd(struct lttng_session *session, const struct lttng_abi_channel *request);
int lttng_stream_fd(struct lttng_channel *channel);
int lttng_event_fd(struct lttng_channel *channel, const struct lttng_abi_event __user *from);
int lttng_sampler_fd(struct lttng_channel *channel, const void __user *from);
int lttng_notifier_group_fd(void);
int lttng_sums_fd(const void __user *from);

/* For a data stream that rotates. */
bool lttng_metadata_is_served(struct lttng_metadata *metadata);
int lttng_metadata_wait_for_reader(struct lttng_metadata *metadata, bool may_be_last);

/* For events and notifiers alike. */
int lttng_make_selector(struct lttng_selector *selector, const struct lttng_abi_event *request);
long lttng_enabler_ioctl(struct lttng_enabler *enabler, unsigned int command, void __user *arg);

/* Reading a held packet of @size bytes, by pread(2) or splice(2). */
ssize_t lttng_read_packet(const void *packet, size_t size, struct kiocb *iocb, struct iov_iter *to);

extern const struct file_operations lttng_control_fops;
void lttng_debugfs_init(void);
void lttng_debugfs_exit(void);

#endif

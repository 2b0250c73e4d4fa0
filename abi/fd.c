// SPDX-License-Identifier: GPL-2.0-only
/* What all kinds of descriptor have in common. */
#include <linux/anon_inodes.h>
#include <linux/compat.h>
#include <linux/file.h>
#include <linux/uio.h>

#include "abi/abi.h"

int lttng_fd_begin(struct lttng_fd *fd, const char *name, const struct file_operations *fops)
{
	fd->number = get_unused_fd_flags(O_CLOEXEC);
	if (fd->number < 0)
		return fd->number;
	/* Read-only, so that no mapping can be shared and writable. */
	fd->file = anon_inode_getfile(name, fops, NULL, O_RDONLY);
	if (IS_ERR(fd->file)) {
		put_unused_fd(fd->number);
		return PTR_ERR(fd->file);
	}
	fd->file->f_mode |= FMODE_PREAD;
	return 0;
}

int lttng_fd_finish(const struct lttng_fd *fd, void *object)
{
	if (IS_ERR(object)) {
		fput(fd->file);
		put_unused_fd(fd->number);
		return PTR_ERR(object);
	}
	fd->file->private_data = object;
	fd_install(fd->number, fd->file);
	return fd->number;
}

int lttng_copy_sized(void *to, size_t size, const void __user *from)
{
	u32 given;
	int ret;

	if (get_user(given, (const u32 __user *)from))
		return -EFAULT;
	if (given < sizeof(given) || given > PAGE_SIZE)
		return lttng_refuse(given > PAGE_SIZE ? -E2BIG : -EINVAL,
				    "an argument cannot have %u bytes", given);
	ret = copy_struct_from_user(to, size, from, given);
	if (ret == -E2BIG)
		return lttng_refuse(ret, "the argument has fields that this version does not know");
	return ret;
}

unsigned int lttng_native_command(unsigned int command)
{
	unsigned int wide = _IOC(_IOC_DIR(command), _IOC_TYPE(command), _IOC_NR(command),
				 sizeof(unsigned long));

	if (in_compat_syscall() && _IOC_SIZE(command) == sizeof(u32) &&
	    _IOC_NR(command) <= _IOC_NR(LTTNG_MMAP_READ_OFFSET))
		return wide;
	return command;
}

int lttng_put_long(unsigned long value, void __user *to)
{
	if (in_compat_syscall())
		return put_user((u32)value, (u32 __user *)to);
	return put_user(value, (unsigned long __user *)to);
}

/* Always a copy: pages in a pipe may wait on a socket long after the packet is released. */
ssize_t lttng_read_packet(const void *packet, size_t size, struct kiocb *iocb, struct iov_iter *to)
{
	size_t copied;

	if (!packet)
		return -ENODATA;
	if (iocb->ki_pos >= size || !iov_iter_count(to))
		return 0;
	copied = copy_to_iter(packet + iocb->ki_pos,
			      min_t(size_t, size - iocb->ki_pos, iov_iter_count(to)), to);
	iocb->ki_pos += copied;
	return copied ?: -EFAULT;
}

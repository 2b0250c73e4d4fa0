// SPDX-License-Identifier: GPL-2.0-only
/* Reads small files of /proc and /sys from inside the kernel. */
#include <linux/fs.h>
#include <linux/kstrtox.h>

#include "base/file.h"
#include "base/lock.h"

struct file *lttng_open_file(const char *path)
{
	lockdep_assert_not_held(&lttng_lock);
	return filp_open(path, O_RDONLY | O_NONBLOCK, 0);
}

int lttng_read_text(const char *path, char *text, size_t size)
{
	struct file *file = lttng_open_file(path);
	loff_t position = 0;
	ssize_t length;

	if (IS_ERR(file))
		return PTR_ERR(file);
	length = kernel_read(file, text, size - 1, &position);
	filp_close(file, NULL);
	if (length < 0)
		return length;
	text[length] = '\0';
	return 0;
}

int lttng_read_number(const char *path, u32 *number)
{
	char text[16];

	return lttng_read_text(path, text, sizeof(text)) ?: kstrtou32(text, 10, number);
}

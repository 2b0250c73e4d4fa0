/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHIM_LINUX_STRING_H
#define SHIM_LINUX_STRING_H

#include <string.h>

#include <linux/errno.h>
#include <linux/types.h>

static inline ssize_t strscpy(char *to, const char *from, size_t size)
{
	size_t length = strnlen(from, size);
	size_t copied;

	if (!size)
		return -E2BIG;
	copied = length < size ? length : size - 1;
	memcpy(to, from, copied);
	to[copied] = '\0';
	return length < size ? (ssize_t)length : -E2BIG;
}

#endif

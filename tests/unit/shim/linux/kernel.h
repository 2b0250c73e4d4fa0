/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHIM_LINUX_KERNEL_H
#define SHIM_LINUX_KERNEL_H

#include <assert.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include <linux/compiler.h>
#include <linux/limits.h>
#include <linux/minmax.h>
#include <linux/types.h>

#define ARRAY_SIZE(array)		    (sizeof(array) / sizeof(*(array)))
#define BIT(n)				    (1UL << (n))
#define BIT_ULL(n)			    (1ULL << (n))
#define DIV_ROUND_UP(n, d)		    (((n) + (d)-1) / (d))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

static inline __printf(3, 4) int scnprintf(char *out, size_t size, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(out, size, format, args);
	va_end(args);
	return size ? min_t(size_t, length, size - 1) : 0;
}

#endif

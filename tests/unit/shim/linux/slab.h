/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHIM_LINUX_SLAB_H
#define SHIM_LINUX_SLAB_H

#include <stdlib.h>
#include <string.h>

#include <linux/overflow.h>
#include <linux/types.h>

#define GFP_KERNEL	   0U
#define GFP_KERNEL_ACCOUNT 0U
#define __GFP_NOWARN	   0U
#define __GFP_ZERO	   1U

/* Set it to N, and the Nth allocation from then on fails. It is back at 0 once that happened. */
unsigned int shim_fail_allocation __weak;

static inline void *kmalloc(size_t size, gfp_t flags)
{
	if ((shim_fail_allocation && !--shim_fail_allocation) || size == SIZE_MAX)
		return NULL;
	return flags & __GFP_ZERO ? calloc(1, size) : malloc(size);
}

static inline void kfree(const void *memory)
{
	free((void *)memory);
}

#define kzalloc(size, flags)		  kmalloc(size, (flags) | __GFP_ZERO)
#define kmalloc_array(count, size, flags) kmalloc(size_mul(count, size), flags)
#define kcalloc(count, size, flags)	  kzalloc(size_mul(count, size), flags)

#define kvmalloc       kmalloc
#define kvzalloc       kzalloc
#define kvmalloc_array kmalloc_array
#define kvcalloc       kcalloc
#define kvfree	       kfree

static inline void *kmemdup(const void *from, size_t size, gfp_t flags)
{
	void *copy = kmalloc(size, flags);

	return copy ? memcpy(copy, from, size) : NULL;
}

static inline char *kstrdup(const char *from, gfp_t flags)
{
	return from ? kmemdup(from, strlen(from) + 1, flags) : NULL;
}

#endif

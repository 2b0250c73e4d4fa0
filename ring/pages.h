/* SPDX-License-Identifier: GPL-2.0-only */
/* Zeroed pages, contiguous for the kernel, that a reader may map. */
#ifndef TALLYTRACE_RING_PAGES_H
#define TALLYTRACE_RING_PAGES_H

#include <linux/mm_types.h>

/* All zeroes is "none". */
struct ring_pages {
	struct page **pages;
	unsigned long count;
	u8 *memory;
};

bool ring_pages_affordable(unsigned long bytes);
/* These two charge the active memory cgroup, and fail rather than call the OOM killer. */
void *ring_table_alloc(size_t count, size_t size, int node);
int ring_pages_alloc(struct ring_pages *pages, unsigned long bytes, int node);
void ring_pages_free(struct ring_pages *pages);
int ring_pages_mmap(const struct ring_pages *pages, struct vm_area_struct *vma);

#endif

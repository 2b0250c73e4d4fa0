// SPDX-License-Identifier: GPL-2.0-only
/* Allocates a buffer's pages one by one, and maps them for the kernel and for readers. */
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "compat/mm.h"
#include "ring/pages.h"

/* A buffer is never worth the OOM killer. */
#define GFP_RING (GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* Leaves a quarter of the available memory to the machine's real work. */
bool ring_pages_affordable(unsigned long bytes)
{
	return bytes >> PAGE_SHIFT <= si_mem_available() / 4 * 3;
}

void *ring_table_alloc(size_t count, size_t size, int node)
{
	return kvmalloc_node(array_size(count, size), GFP_RING, node);
}

int ring_pages_alloc(struct ring_pages *pages, unsigned long bytes, int node)
{
	unsigned long wanted = bytes >> PAGE_SHIFT;

	pages->pages = ring_table_alloc(wanted, sizeof(*pages->pages), node);
	if (!pages->pages)
		return -ENOMEM;
	while (pages->count < wanted && !fatal_signal_pending(current)) {
		struct page *page = alloc_pages_node(node, GFP_RING, 0);

		if (!page)
			break;
		pages->pages[pages->count++] = page;
		cond_resched();
	}
	if (pages->count == wanted)
		pages->memory = vmap(pages->pages, wanted, VM_MAP, PAGE_KERNEL);
	if (!pages->memory) {
		ring_pages_free(pages);
		return -ENOMEM;
	}
	return 0;
}

void ring_pages_free(struct ring_pages *pages)
{
	if (pages->memory)
		vunmap(pages->memory);
	while (pages->count) {
		__free_page(pages->pages[--pages->count]);
		cond_resched();
	}
	kvfree(pages->pages);
	*pages = (struct ring_pages){};
}

int ring_pages_mmap(const struct ring_pages *pages, struct vm_area_struct *vma)
{
	if (vma->vm_flags & (VM_WRITE | VM_EXEC))
		return -EACCES;
	if (vma->vm_pgoff >= pages->count || vma_pages(vma) > pages->count - vma->vm_pgoff)
		return -EINVAL;
	/* We read packet headers back from this memory, so mprotect() must not open it. */
	compat_vm_flags_mod(vma, VM_DONTEXPAND | VM_DONTDUMP, VM_MAYWRITE | VM_MAYEXEC);
	return vm_map_pages(vma, pages->pages, pages->count);
}

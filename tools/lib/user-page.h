/* SPDX-License-Identifier: MIT */
/* Reads one of the calling thread's perf events through its mapped page and its register. */
#ifndef TALLYTRACE_LIB_USER_PAGE_H
#define TALLYTRACE_LIB_USER_PAGE_H

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A thread that is interrupted this often in a row is being single-stepped. */
#define TT_PAGE_ATTEMPTS 4

/*
 * Returns false if the caller must use read(2). @last is an earlier value of this event.
 *
 * The kernel writes the page on this thread's CPU, while the thread is interrupted, so the
 * sequence lock needs compiler barriers only.
 */
static inline bool tt_page_read(const volatile struct perf_event_mmap_page *page,
				bool (*read_register)(uint32_t number, uint64_t *raw),
				uint64_t last, uint64_t *value)
{
	for (int attempt = 0; attempt < TT_PAGE_ATTEMPTS; attempt++) {
		uint32_t sequence = page->lock, index, unused;
		uint64_t raw, count;

		atomic_signal_fence(memory_order_seq_cst);
		index = page->index;
		unused = 64U - page->pmc_width;
		if (!page->cap_user_rdpmc || !index || unused > 63 ||
		    !read_register(index - 1, &raw))
			return false;
		/* The register counts up to zero from below, and the offset assumes as much. */
		count = page->offset + (uint64_t)((int64_t)(raw << unused) >> unused);
		atomic_signal_fence(memory_order_seq_cst);
		if (page->lock != sequence)
			continue;

		/*
		 * A kernel that took the offset from a value without its sign is out by the whole
		 * width of the register. So a step back, or one of half that range, is left to
		 * read(2), which decides whether it is real.
		 */
		if (count - last > UINT64_MAX >> unused >> 1)
			return false;
		*value = count;
		return true;
	}
	return false;
}

#endif

// SPDX-License-Identifier: GPL-2.0-only
/* Checks the size of buffers against the machine's memory and the caller's memory cgroup. */
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/sizes.h>

#include "base/refusal.h"
#include "ring/budget.h"
#include "ring/pages.h"

/* In pages, and the least among a cgroup and its ancestors. */
struct allowance {
	unsigned long limit;
	unsigned long unused;
};

static struct allowance allowance_of(struct mem_cgroup *memcg)
{
	struct allowance least = { PAGE_COUNTER_MAX, PAGE_COUNTER_MAX };

#ifdef CONFIG_MEMCG
	for (; memcg; memcg = parent_mem_cgroup(memcg)) {
		unsigned long limit = READ_ONCE(memcg->memory.max);
		unsigned long used = page_counter_read(&memcg->memory);

		least.limit = min(least.limit, limit);
		least.unused = min(least.unused, limit - min(used, limit));
	}
#endif
	return least;
}

static int refuse_machine(unsigned long bytes)
{
	return lttng_refuse(-ENOMEM, "%lu MiB of buffers is over 3/4 of the available memory",
			    DIV_ROUND_UP(bytes, SZ_1M));
}

int ring_budget_refuse(struct mem_cgroup *memcg, unsigned long bytes)
{
	struct allowance allowance = allowance_of(memcg);

	if (allowance.limit >= totalram_pages())
		return refuse_machine(bytes);
	return lttng_refuse(
		-ENOMEM,
		"%lu MiB of buffers is over 3/4 of what is available in the memory cgroup, whose limit is %lu MiB",
		DIV_ROUND_UP(bytes, SZ_1M), allowance.limit >> (20 - PAGE_SHIFT));
}

int ring_budget_check(struct mem_cgroup *memcg, unsigned long bytes)
{
	unsigned long pages = bytes >> PAGE_SHIFT;

	if (!ring_pages_affordable(bytes))
		return refuse_machine(bytes);
	return pages > allowance_of(memcg).limit / 4 * 3 ? ring_budget_refuse(memcg, bytes) : 0;
}

/*
 * What a cgroup uses includes page cache, and a module cannot ask how much of that can
 * be reclaimed. So where the figures leave it open, we take the quarter and give it back.
 */
bool ring_budget_kept(struct mem_cgroup *memcg, unsigned long bytes)
{
	unsigned long quarter = PAGE_ALIGN(bytes / 3);
	struct ring_pages trial = {};

	if (quarter >> PAGE_SHIFT <= allowance_of(memcg).unused)
		return true;
	if (ring_pages_alloc(&trial, quarter, NUMA_NO_NODE))
		return false;
	ring_pages_free(&trial);
	return true;
}

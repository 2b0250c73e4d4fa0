// SPDX-License-Identifier: GPL-2.0-only
/* Allocates each CPU's counts, and reads and clears them. */
#include <linux/memcontrol.h>
#include <linux/slab.h>

#include "base/refusal.h"
#include "ring/budget.h"
#include "ring/pages.h"
#include "sink/slots.h"

/* Offline CPUs get their counts now too, so that a hit can never find none. */
static bool give_memory(struct lttng_slots *slots, size_t bytes)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		int node = cpu_online(cpu) ? cpu_to_node(cpu) : NUMA_NO_NODE;

		slots->cpus[cpu] = ring_table_alloc(1, bytes, node);
		if (!slots->cpus[cpu])
			return false;
	}
	return true;
}

struct lttng_slots *lttng_slots_create(const struct lttng_slots_config *config)
{
	struct lttng_slots *slots;
	struct mem_cgroup *memcg;
	size_t each, bytes;
	int ret;

	if (!config->size || config->size > LTTNG_MAX_SLOTS)
		return ERR_PTR(lttng_refuse(-EINVAL,
					    "a map or an error counter has from 1 to %d slots",
					    LTTNG_MAX_SLOTS));
	slots = kzalloc(struct_size(slots, cpus, nr_cpu_ids), GFP_KERNEL);
	if (!slots)
		return ERR_PTR(-ENOMEM);
	slots->size = config->size;
	slots->narrow = config->narrow;
	/* No two CPUs write to one cache line. */
	each = ALIGN(slots->size * sizeof(atomic64_t), SMP_CACHE_BYTES);
	bytes = each * num_possible_cpus();
	memcg = get_mem_cgroup_from_mm(current->mm);
	ret = ring_budget_check(memcg, bytes);
	if (!ret && !(give_memory(slots, each) && ring_budget_kept(memcg, bytes)))
		ret = ring_budget_refuse(memcg, bytes);
	mem_cgroup_put(memcg);
	if (!ret)
		return slots;
	lttng_slots_free(slots);
	return ERR_PTR(ret);
}

void lttng_slots_free(struct lttng_slots *slots)
{
	unsigned int cpu;

	if (!slots)
		return;
	for_each_possible_cpu(cpu)
		kvfree(slots->cpus[cpu]);
	kfree(slots);
}

struct lttng_slot_value lttng_slots_read(const struct lttng_slots *slots, u32 index,
					 unsigned int cpu)
{
	s64 count = atomic64_read(&slots->cpus[cpu][index]);

	if (slots->narrow && count > S32_MAX)
		return (struct lttng_slot_value){ (s32)count, true };
	return (struct lttng_slot_value){ count, false };
}

struct lttng_slot_value lttng_slots_sum(const struct lttng_slots *slots, u32 index)
{
	struct lttng_slot_value sum = {};
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct lttng_slot_value part = lttng_slots_read(slots, index, cpu);

		sum.value += part.value;
		sum.overflow |= part.overflow;
	}
	return sum;
}

void lttng_slots_clear(const struct lttng_slots *slots, u32 index)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		atomic64_set(&slots->cpus[cpu][index], 0);
}

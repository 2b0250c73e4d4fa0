// SPDX-License-Identifier: GPL-2.0-only
/* Makes and frees a channel's rings, gives each CPU's its memory, and hands them to readers. */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/log2.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "base/part.h"
#include "base/refusal.h"
#include "ring/budget.h"
#include "ring/set.h"

static enum cpuhp_state hotplug_state;

static void wake_readers(struct lttng_deferred *call)
{
	wake_up_all(&container_of(call, struct ring_stream, wake)->readers);
}

static int give_memory(struct ring_stream *stream, int node)
{
	const struct ring_shape *shape = stream->ring.shape;
	unsigned long *slots = ring_table_alloc(shape->count, sizeof(*slots), node);
	unsigned long bytes = ring_memory_size(shape);

	/* The buffers of a new set are judged together, in ring_set_create(). */
	if (!slots || ring_pages_alloc(&stream->pages, bytes, node) ||
	    (!cpu_online(stream->ring.cpu) && !ring_budget_kept(stream->set->memcg, bytes))) {
		ring_pages_free(&stream->pages);
		kvfree(slots);
		return -ENOMEM;
	}
	ring_init(&stream->ring, stream->pages.memory, slots);
	return 0;
}

/* Runs for each online CPU when the set is made, and before another one starts. */
static int prepare_cpu(unsigned int cpu, struct hlist_node *node)
{
	struct ring_set *set = hlist_entry(node, struct ring_set, hotplug);
	struct ring_stream *stream = per_cpu_ptr(set->streams, cpu);
	struct mem_cgroup *outer;
	int ret;

	if (stream->ready || stream->excluded)
		return 0;
	outer = set_active_memcg(set->memcg);
	ret = cpu_online(cpu) ? 0 : ring_budget_check(set->memcg, ring_memory_size(&set->shape));
	ret = ret ?: give_memory(stream, cpu_to_node(cpu));
	set_active_memcg(outer);
	/* Tracing never keeps a CPU from coming up. */
	if (ret && cpu_online(cpu))
		return ret;
	if (ret) {
		pr_warn("no memory for a buffer on CPU %u, in the machine or the session's memory cgroup: its events are counted as lost\n",
			cpu);
		return 0;
	}
	/* Partner: ring_stream_ready(). */
	smp_store_release(&stream->ready, true);
	wake_up_all(&set->claimers);
	return 0;
}

/* The stream stays open, for its data and for the CPU's return. */
static int cpu_died(unsigned int cpu, struct hlist_node *node)
{
	struct ring_set *set = hlist_entry(node, struct ring_set, hotplug);
	struct ring_stream *stream = per_cpu_ptr(set->streams, cpu);

	/* Other flushes are kept out by the hotplug lock. A new set has no packet to close. */
	if (stream->ready) {
		ring_flush(&stream->ring, 0);
		wake_up_all(&stream->readers);
	}
	return 0;
}

static void free_set(struct kref *kref)
{
	struct ring_set *set = container_of(kref, struct ring_set, kref);
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct ring_stream *stream = per_cpu_ptr(set->streams, cpu);

		lttng_deferred_sync(&stream->wake);
		ring_pages_free(&stream->pages);
		kvfree(stream->ring.slots);
	}
	free_percpu(set->streams);
	mem_cgroup_put(set->memcg);
	kfree(set);
}

static const char *config_fault(const struct ring_config *config)
{
	if (!is_power_of_2(config->packet_size) || config->packet_size < PAGE_SIZE ||
	    config->packet_size > RING_MAX_PACKET_SIZE)
		return "the sub-buffer size must be a power of two from one page to 1 GiB";
	if (!is_power_of_2(config->count) || config->count > RING_MAX_PACKETS)
		return "the sub-buffer count must be a power of two up to 65536";
	if (config->overwrite && config->count < 2)
		return "overwrite mode needs at least 2 sub-buffers";
	if (!cpumask_intersects(config->cpus, cpu_possible_mask))
		return "the mask has none of this machine's CPUs";
	return NULL;
}

static struct ring_set *alloc_set(const struct ring_shape *shape, const struct cpumask *cpus)
{
	struct ring_set *set = kzalloc(sizeof(*set), GFP_KERNEL);
	unsigned int cpu;

	if (!set)
		return NULL;
	set->streams = alloc_percpu(struct ring_stream);
	if (!set->streams) {
		kfree(set);
		return NULL;
	}
	set->shape = *shape;
	set->memcg = get_mem_cgroup_from_mm(current->mm);
	kref_init(&set->kref);
	mutex_init(&set->flush_lock);
	init_waitqueue_head(&set->claimers);
	ring_set_init_timers(set);
	for_each_possible_cpu(cpu) {
		struct ring_stream *stream = per_cpu_ptr(set->streams, cpu);

		stream->set = set;
		stream->excluded = !cpumask_test_cpu(cpu, cpus);
		stream->ring.shape = &set->shape;
		stream->ring.cpu = cpu;
		mutex_init(&stream->reader_lock);
		init_waitqueue_head(&stream->readers);
		lttng_deferred_init(&stream->wake, wake_readers);
	}
	return set;
}

static int fill_set(struct ring_set *set, unsigned long bytes)
{
	if (cpuhp_state_add_instance(hotplug_state, &set->hotplug))
		return ring_budget_refuse(set->memcg, bytes);
	if (ring_budget_kept(set->memcg, bytes))
		return 0;
	cpuhp_state_remove_instance_nocalls(hotplug_state, &set->hotplug);
	return ring_budget_refuse(set->memcg, bytes);
}

struct ring_set *ring_set_create(const struct ring_config *config)
{
	struct ring_shape shape = { .overwrite = config->overwrite,
				    .stream_id = config->stream_id };
	const char *fault = config_fault(config);
	struct ring_set *set;
	unsigned long bytes;
	int ret;

	if (fault)
		return ERR_PTR(lttng_refuse(-EINVAL, "channel refused: %s", fault));
	shape.order = ilog2(config->packet_size);
	shape.count = config->count;
	memcpy(shape.uuid, config->uuid, sizeof(shape.uuid));
	bytes = ring_memory_size(&shape) * min(num_online_cpus(), cpumask_weight(config->cpus));

	set = alloc_set(&shape, config->cpus);
	if (!set)
		return ERR_PTR(-ENOMEM);
	set->mappable = config->mappable;
	set->switch_period = usecs_to_jiffies(config->switch_timer_us);
	set->read_period = usecs_to_jiffies(config->read_timer_us);
	ret = ring_budget_check(set->memcg, bytes) ?: fill_set(set, bytes);
	if (ret) {
		free_set(&set->kref);
		return ERR_PTR(ret);
	}
	return set;
}

/* Hangs up on the readers of a set that is not recording, and drops the channel's reference. */
void ring_set_destroy(struct ring_set *set)
{
	cpuhp_state_remove_instance_nocalls(hotplug_state, &set->hotplug);
	ring_set_finalize(set);
	kref_put(&set->kref, free_set);
}

bool ring_set_has_unclaimed(const struct ring_set *set)
{
	const struct ring_stream *stream;
	unsigned int cpu;

	for_each_stream(stream, set, cpu)
		if (!atomic_read(&stream->claimed))
			return true;
	return false;
}

/* The lowest CPU's stream that has no reader, or NULL. */
struct ring_stream *ring_set_claim(struct ring_set *set)
{
	struct ring_stream *stream;
	unsigned int cpu;

	for_each_stream(stream, set, cpu) {
		if (!atomic_xchg(&stream->claimed, 1)) {
			kref_get(&set->kref);
			return stream;
		}
	}
	return NULL;
}

void ring_stream_unclaim(struct ring_stream *stream)
{
	struct ring_set *set = stream->set;

	if (stream->ring.held)
		ring_release(&stream->ring);
	/* Partner: the exchange in ring_set_claim(). The next reader finds nothing held. */
	atomic_set_release(&stream->claimed, 0);
	wake_up_all(&set->claimers);
	kref_put(&set->kref, free_set);
}

static int __init ring_sets_init(void)
{
	int ret = cpuhp_setup_state_multi(CPUHP_BP_PREPARE_DYN, "tallytrace/ring:prepare",
					  prepare_cpu, cpu_died);

	if (ret < 0)
		return ret;
	hotplug_state = ret;
	return 0;
}

static void ring_sets_exit(void)
{
	cpuhp_remove_multi_state(hotplug_state);
}

LTTNG_PART(ring_sets, ring_sets_init, ring_sets_exit);

// SPDX-License-Identifier: GPL-2.0-only
/* Gives a channel's rings their memory, and flushes them for timers, stops and CPU hotplug. */
/* checkpatch: ignore COMPLEX_MACRO: a loop cannot be put in parentheses */
/* checkpatch: ignore ASSIGN_IN_IF: a loop macro has no other place for it */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/log2.h>
#include <linux/memcontrol.h>
#include <linux/sched/isolation.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "base/part.h"
#include "base/refusal.h"
#include "compat/workqueue.h"
#include "ring/budget.h"
#include "ring/set.h"

static enum cpuhp_state hotplug_state;

#define for_each_stream(stream, set, cpu)                                              \
	for_each_possible_cpu(cpu)                                                     \
		if (!ring_stream_ready((stream) = per_cpu_ptr((set)->streams, cpu))) { \
		} else

static void wake_readers(struct lttng_deferred *call)
{
	wake_up_all(&container_of(call, struct ring_stream, wake)->readers);
}

/* What a writer does after ring_publish(), in any context. */
void ring_stream_notify(struct ring_stream *stream)
{
	struct ring *ring = &stream->ring;

	/* Partner: the barrier after poll_wait(). We see the sleeper, or it sees the packet. */
	if (!wq_has_sleeper(&stream->readers))
		return;
	/*
	 * A read timer spares the writer the wake-ups. Once the ring is half full we wake the
	 * reader anyway, so as not to lose events, unless the CPU is isolated.
	 */
	if (!stream->set->read_period || (ring_backlog(ring) > ring_capacity(ring->shape) / 2 &&
					  housekeeping_test_cpu(ring->cpu, HK_TYPE_DOMAIN) &&
					  housekeeping_test_cpu(ring->cpu, HK_TYPE_TICK)))
		lttng_defer(&stream->wake);
}

struct flush_request {
	struct ring *ring;
	unsigned int flags;
	unsigned long closed;
};

static void flush_here(void *data)
{
	struct flush_request *request = data;

	request->closed = ring_flush(request->ring, request->flags);
}

static void cut_here(void *data)
{
	struct flush_request *request = data;

	request->closed = ring_cut(request->ring);
}

static void shut_here(void *data)
{
	const struct flush_request *request = data;

	ring_shut_window(request->ring);
}

/* Runs @step where the ring's writers run: on its CPU, or here if that CPU is offline. */
static void run_as_writer(smp_call_func_t step, struct flush_request *request)
{
	const struct ring *ring = request->ring;

	cpus_read_lock();
	if (cpu_online(ring->cpu))
		smp_call_function_single(ring->cpu, step, request, true);
	else
		step(request);
	cpus_read_unlock();
	/* The writer that we interrupted cannot be preempted, and will publish. */
	while (ring_produced(ring) < request->closed)
		cpu_relax();
}

static bool is_first(const struct ring_stream *stream)
{
	const struct ring_stream *first;
	unsigned int cpu;

	for_each_stream(first, stream->set, cpu)
		return first == stream;
	return false;
}

/* A CPU that got no buffer has no stream to tell of its losses, so @stream does. */
static void adopt_losses(struct ring_stream *stream)
{
	unsigned int cpu;

	cpus_read_lock();
	for_each_possible_cpu(cpu) {
		struct ring_stream *orphan = per_cpu_ptr(stream->set->streams, cpu);

		if (!orphan->excluded && !ring_stream_ready(orphan))
			ring_add_lost(&stream->ring, atomic_long_xchg(&orphan->ring.lost, 0));
	}
	cpus_read_unlock();
}

static void flush_locked(struct ring_stream *stream, unsigned int flags)
{
	struct flush_request request = { .ring = &stream->ring, .flags = flags };
	struct ring *ring = &stream->ring;

	lockdep_assert_held(&stream->set->flush_lock);
	/* Until the first start the size of a packet's header is not known, so none can be made. */
	if (!ring->shape->header_size)
		return;
	if (is_first(stream))
		adopt_losses(stream);
	if (!ring_has_unreported_losses(ring))
		request.flags &= ~RING_FLUSH_LOSSES;
	/* A ring with nothing to flush gets no IPI, so that an idle CPU stays asleep. */
	if (request.flags || !ring_is_quiet(ring))
		run_as_writer(flush_here, &request);
	if (ring_produced(ring) > ring_consumed(ring))
		wake_up_all(&stream->readers);
}

/* On return the produced position has moved past every record made so far. */
void ring_stream_flush(struct ring_stream *stream, unsigned int flags)
{
	mutex_lock(&stream->set->flush_lock);
	flush_locked(stream, flags);
	mutex_unlock(&stream->set->flush_lock);
}

/* Returns the position at which a rotation's next chunk begins. All before it can be read. */
unsigned long ring_stream_cut(struct ring_stream *stream)
{
	struct flush_request request = { .ring = &stream->ring };

	lockdep_assert_held(&stream->reader_lock);
	mutex_lock(&stream->set->flush_lock);
	if (stream->set->shape.header_size)
		run_as_writer(cut_here, &request);
	mutex_unlock(&stream->set->flush_lock);
	if (request.closed > ring_consumed(&stream->ring))
		wake_up_all(&stream->readers);
	return request.closed;
}

void ring_stream_consume_to(struct ring_stream *stream, unsigned long position)
{
	struct ring_set *set = stream->set;

	lockdep_assert_held(&stream->reader_lock);
	ring_consume_to(&stream->ring, position);
	if (!ring_has_unreported_losses(&stream->ring))
		return;
	/*
	 * A ring that was full when it stopped had no room to tell of its last
	 * losses. The lock ensures that either we or ring_set_stop() find room.
	 */
	mutex_lock(&set->flush_lock);
	if (set->state != RING_SET_RECORDING)
		flush_locked(stream, RING_FLUSH_LOSSES);
	mutex_unlock(&set->flush_lock);
}

static void arm(struct delayed_work *timer, unsigned long period)
{
	/* Unbound, so that the traced CPUs need not wake for it. */
	if (period)
		queue_delayed_work(compat_unbound_wq, timer, period);
}

static void switch_timer_fired(struct work_struct *work)
{
	struct ring_set *set = container_of(work, struct ring_set, switch_timer.work);
	struct ring_stream *stream;
	unsigned int cpu;

	for_each_stream(stream, set, cpu)
		ring_stream_flush(stream, 0);
	arm(&set->switch_timer, set->switch_period);
}

static void read_timer_fired(struct work_struct *work)
{
	struct ring_set *set = container_of(work, struct ring_set, read_timer.work);
	struct ring_stream *stream;
	unsigned int cpu;

	for_each_stream(stream, set, cpu)
		if (ring_produced(&stream->ring) > ring_consumed(&stream->ring))
			wake_up_all(&stream->readers);
	arm(&set->read_timer, set->read_period);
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
	INIT_DELAYED_WORK(&set->switch_timer, switch_timer_fired);
	INIT_DELAYED_WORK(&set->read_timer, read_timer_fired);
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

static void set_state(struct ring_set *set, enum ring_set_state state)
{
	lockdep_assert_held(&set->flush_lock);
	/* Partner: ring_set_state(). */
	smp_store_release(&set->state, state);
}

/* Before writers are let in. @has_counters is the same at every start. */
void ring_set_start(struct ring_set *set, bool has_counters)
{
	struct ring_stream *stream;
	unsigned int cpu;

	mutex_lock(&set->flush_lock);
	if (set->state == RING_SET_NEW) {
		set->shape.header_size = ctf_packet_header_size(has_counters);
		cpus_read_lock();
		for_each_stream(stream, set, cpu)
			ring_open(&stream->ring);
		cpus_read_unlock();
	}
	set_state(set, RING_SET_RECORDING);
	mutex_unlock(&set->flush_lock);
	arm(&set->switch_timer, set->switch_period);
	arm(&set->read_timer, set->read_period);
}

/* On return, with @allow false, every new record takes the slow path. */
void ring_set_allow_fast_path(struct ring_set *set, bool allow)
{
	struct ring_stream *stream;
	unsigned int cpu;

	mutex_lock(&set->flush_lock);
	WRITE_ONCE(set->shape.slow_only, !allow);
	if (!allow) {
		for_each_stream(stream, set, cpu)
			run_as_writer(shut_here, &(struct flush_request){ .ring = &stream->ring });
	}
	mutex_unlock(&set->flush_lock);
}

/* After the last writer has left. */
void ring_set_stop(struct ring_set *set)
{
	struct ring_stream *stream;
	unsigned int cpu;

	cancel_delayed_work_sync(&set->switch_timer);
	cancel_delayed_work_sync(&set->read_timer);
	mutex_lock(&set->flush_lock);
	for_each_stream(stream, set, cpu)
		flush_locked(stream, RING_FLUSH_EMPTY | RING_FLUSH_LOSSES);
	set_state(set, RING_SET_STOPPED);
	mutex_unlock(&set->flush_lock);
}

/* Hangs up on the readers of a set that is not recording, and drops the channel's reference. */
void ring_set_destroy(struct ring_set *set)
{
	struct ring_stream *stream;
	unsigned int cpu;

	cpuhp_state_remove_instance_nocalls(hotplug_state, &set->hotplug);
	mutex_lock(&set->flush_lock);
	set_state(set, RING_SET_FINALIZED);
	mutex_unlock(&set->flush_lock);
	for_each_stream(stream, set, cpu)
		wake_up_all(&stream->readers);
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

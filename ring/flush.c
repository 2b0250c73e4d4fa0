// SPDX-License-Identifier: GPL-2.0-only
/* Gets packets to their readers: flushes, wake-ups and timers, and starting and stopping a set. */
#include <linux/cpu.h>
#include <linux/sched/isolation.h>
#include <linux/smp.h>

#include "compat/workqueue.h"
#include "ring/set.h"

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

void ring_set_init_timers(struct ring_set *set)
{
	INIT_DELAYED_WORK(&set->switch_timer, switch_timer_fired);
	INIT_DELAYED_WORK(&set->read_timer, read_timer_fired);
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

/* Tells the readers that no more packets will come. */
void ring_set_finalize(struct ring_set *set)
{
	struct ring_stream *stream;
	unsigned int cpu;

	mutex_lock(&set->flush_lock);
	set_state(set, RING_SET_FINALIZED);
	mutex_unlock(&set->flush_lock);
	for_each_stream(stream, set, cpu)
		wake_up_all(&stream->readers);
}

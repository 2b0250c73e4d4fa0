/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A channel's rings: one stream per CPU, with their memory, timers and wake-ups.
 * The channel holds one reference and each open stream another, so the data
 * outlives the session.
 *
 * Lock order: stream->reader_lock, set->flush_lock, the CPU hotplug lock.
 */
/* checkpatch: ignore COMPLEX_MACRO: a loop cannot be put in parentheses */
/* checkpatch: ignore ASSIGN_IN_IF: a loop macro has no other place for it */
#ifndef TALLYTRACE_RING_SET_H
#define TALLYTRACE_RING_SET_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "base/deferred.h"
#include "ring/pages.h"
#include "ring/ring.h"

#define RING_MAX_PACKET_SIZE (1UL << 30)
#define RING_MAX_PACKETS     65536

struct ring_config {
	u64 packet_size;
	u64 count;
	u32 switch_timer_us;
	u32 read_timer_us;
	bool overwrite;
	bool mappable;
	u32 stream_id;
	const u8 *uuid;
	const struct cpumask *cpus; /* those that get a stream */
};

struct ring_stream {
	struct ring ring;
	struct ring_set *set;
	struct ring_pages pages;
	bool excluded; /* its CPU is not recorded */
	bool ready; /* has memory; see ring_stream_ready() */
	atomic_t claimed; /* a descriptor is open on it */
	struct mutex reader_lock; /* makes the users of that descriptor one reader */
	wait_queue_head_t readers;
	struct lttng_deferred wake;
};

enum ring_set_state {
	RING_SET_NEW,
	RING_SET_RECORDING,
	RING_SET_STOPPED,
	RING_SET_FINALIZED,
};

struct ring_set {
	struct ring_stream __percpu *streams;
	struct ring_shape shape;
	struct mem_cgroup *memcg; /* of its maker, who pays for later CPUs too; may be NULL */
	bool mappable;
	enum ring_set_state state; /* changes under @flush_lock */
	struct mutex flush_lock; /* one writer at a time for offline CPUs' rings */
	struct kref kref;
	struct hlist_node hotplug;
	wait_queue_head_t claimers; /* waiting for a stream with no reader */
	unsigned long switch_period; /* in jiffies; 0 is off */
	unsigned long read_period;
	struct delayed_work switch_timer;
	struct delayed_work read_timer;
};

static inline bool ring_stream_ready(const struct ring_stream *stream)
{
	/* Partner: prepare_cpu(). The memory is there before the flag is. */
	return smp_load_acquire(&stream->ready);
}

/* Visits the streams that have memory. */
#define for_each_stream(stream, set, cpu)                                              \
	for_each_possible_cpu(cpu)                                                     \
		if (!ring_stream_ready((stream) = per_cpu_ptr((set)->streams, cpu))) { \
		} else

static inline enum ring_set_state ring_set_state(const struct ring_set *set)
{
	/* Partner: set_state(). Whoever sees "finalized" also sees the last packet. */
	return smp_load_acquire(&set->state);
}

struct ring_set *ring_set_create(const struct ring_config *config);
void ring_set_start(struct ring_set *set, bool has_counters);
void ring_set_allow_fast_path(struct ring_set *set, bool allow);
void ring_set_stop(struct ring_set *set);
void ring_set_destroy(struct ring_set *set);

bool ring_set_has_unclaimed(const struct ring_set *set);
struct ring_stream *ring_set_claim(struct ring_set *set);
void ring_stream_unclaim(struct ring_stream *stream);

void ring_stream_notify(struct ring_stream *stream);
void ring_stream_flush(struct ring_stream *stream, unsigned int flags);
unsigned long ring_stream_cut(struct ring_stream *stream);
void ring_stream_consume_to(struct ring_stream *stream, unsigned long position);

/* For ring/set.c, from ring/flush.c. */
void ring_set_init_timers(struct ring_set *set);
void ring_set_finalize(struct ring_set *set);

#endif

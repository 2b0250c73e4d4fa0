/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One CPU's ring of packets. docs/ring-buffer.md explains the protocol.
 *
 * Writers all run on the ring's CPU with preemption off, so they nest like a
 * stack: task, softirq, IRQ, NMI. An inner one always finishes before the outer
 * one goes on. A flush is a writer too. One reader at a time runs on any CPU.
 *
 * Positions are byte counts that only grow; packet k starts at k << order.
 *
 * Orderings between CPUs:
 *   [publish]  ring_publish()      -> ring_produced()   a finished packet's bytes
 *   [consume]  ring_consume_to()   -> has_room()        a packet may be reused
 *   [swap]     claim_slot()       <-> ring_hold(), ring_release()   overwrite mode
 *   [quiet]    ring_enter_slow()  <-> ring_is_quiet()   a flush may skip its IPI
 */
#ifndef TALLYTRACE_RING_H
#define TALLYTRACE_RING_H

#include <linux/atomic.h>
#include <linux/cache.h>
#include <linux/types.h>

#include "base/clock.h"
#include "compat/cmpxchg.h"
#include "ctf/packet.h"

/* What all the rings of a channel have in common. */
struct ring_shape {
	unsigned int order; /* of the packet size */
	unsigned int count; /* of packets; a power of two */
	unsigned int header_size;
	bool overwrite;
	bool slow_only; /* see ring_shut_window() */
	u32 stream_id;
	u8 uuid[TALLYTRACE_UUID_SIZE];
};

/*
 * A slot says which sub-buffer holds the packet that last used it. In overwrite
 * mode the reader borrows that sub-buffer and leaves its spare in the slot.
 */
#define RING_SLOT_INDEX	    ((1UL << 20) - 1)
#define RING_SLOT_BORROWED  (1UL << 20)
#define RING_SLOT_TAG_SHIFT 21

struct ring {
	/* Written by the ring's CPU. */
	unsigned long head; /* on a packet boundary when no packet is open */
	unsigned long limit; /* the fast path serves records that end below this... */
	unsigned long window; /* ...at this address plus their position */
	u64 last_time;
	unsigned int nest;
	unsigned int unpublished; /* a flag; a word is cheaper to test */
	unsigned int gap_epoch; /* for whoever sets @gap_bits, to tell if they are current */
	u64 gap_bits; /* "counter_gaps" of the open packet and those to come */
	atomic_long_t lost;
	unsigned long lost_reported;
	unsigned long produced;
	unsigned long chunk_start; /* of the first packet of the trace, or since a rotation... */
	unsigned long chunk_lost; /* ...which repeats this count from the packet before it */

	const struct ring_shape *shape;
	unsigned long *slots; /* NULL until the ring has memory */
	u8 *memory;
	unsigned int cpu;

	/* Written by the reader. */
	unsigned long consumed ____cacheline_aligned;
	struct tallytrace_packet *held;
	unsigned long held_position;
	unsigned long spare;
};

static inline unsigned long ring_packet_size(const struct ring_shape *shape)
{
	return 1UL << shape->order;
}

static inline unsigned long ring_capacity(const struct ring_shape *shape)
{
	return (unsigned long)shape->count << shape->order;
}

static inline unsigned long ring_memory_size(const struct ring_shape *shape)
{
	return ring_capacity(shape) + (shape->overwrite ? ring_packet_size(shape) : 0);
}

static inline unsigned long ring_packet_start(const struct ring *ring, unsigned long position)
{
	return position & -ring_packet_size(ring->shape);
}

static inline unsigned long *ring_slot(const struct ring *ring, unsigned long position)
{
	return &ring->slots[(position >> ring->shape->order) & (ring->shape->count - 1)];
}

/* A tag says which packet has the slot. It is never 0, which is the tag of an unused slot. */
static inline unsigned long ring_slot_tag(const struct ring *ring, unsigned long position)
{
	return ((position >> ring->shape->order) + 1) << RING_SLOT_TAG_SHIFT;
}

static inline struct tallytrace_packet *ring_subbuffer(const struct ring *ring, unsigned long slot)
{
	return (struct tallytrace_packet *)(ring->memory +
					    ((slot & RING_SLOT_INDEX) << ring->shape->order));
}

/*
 * Writing: ring_enter(), read the head, reserve, fill, ring_leave(). A reservation fails if anything
 * came in since the head was read. So the stream stays in order if the time, and whatever else must
 * not go backwards, is taken after the head, or is known to be as good as if it had been.
 */
static __always_inline void ring_enter(struct ring *ring)
{
	/* This need not be atomic, because whoever interrupts it puts the value back. */
	WRITE_ONCE(ring->nest, ring->nest + 1);
	barrier();
}

/* ring_enter() for a writer in task context, which can have interrupted no other. */
static __always_inline void ring_enter_first(struct ring *ring)
{
	WRITE_ONCE(ring->nest, 1);
	/* The partner is an inner writer, which must know of us before we reserve. */
	barrier();
}

static __always_inline unsigned long ring_head(const struct ring *ring)
{
	unsigned long head = READ_ONCE(ring->head);

	/* What the caller reads next must not be older than the head. */
	barrier();
	return head;
}

/* Returns false if ring_reserve_slow() has to decide. */
static __always_inline bool ring_reserve(struct ring *ring, unsigned long head, u64 now,
					 size_t size, u8 **record)
{
	unsigned long end = head + size;

	if (unlikely(end >= ring->limit || !compat_cmpxchg_local_weak(&ring->head, head, end)))
		return false;
	WRITE_ONCE(ring->last_time, now);
	*record = (u8 *)(ring->window + head);
	return true;
}

/* ring_leave() for a writer that knows how many it has interrupted. */
static __always_inline bool ring_leave_to(struct ring *ring, unsigned int nest)
{
	/* The record is whole before an interrupt can take itself for the outermost writer... */
	barrier();
	WRITE_ONCE(ring->nest, nest);
	/* ...and a packet that one closed before that is not overlooked. */
	barrier();
	return unlikely(READ_ONCE(ring->unpublished)) && !nest;
}

/* Returns true if the caller must call ring_publish(). */
static __always_inline bool ring_leave(struct ring *ring)
{
	return ring_leave_to(ring, ring->nest - 1);
}

/* The time for a slow reservation: the clock can step back a little in an NMI. */
static inline u64 ring_now(const struct ring *ring)
{
	u64 now = lttng_clock(), last = READ_ONCE(ring->last_time);

	return now > last ? now : last;
}

static inline void ring_add_lost(struct ring *ring, long count)
{
	atomic_long_add(count, &ring->lost);
}

static inline void ring_count_lost(struct ring *ring)
{
	ring_add_lost(ring, 1);
}

enum ring_result {
	RING_DONE,
	RING_RACED, /* read the head again */
	RING_NO_ROOM,
};

#define RING_FLUSH_EMPTY  1 /* make a packet even if none is open */
#define RING_FLUSH_LOSSES 2 /* make one if no packet tells of the latest losses */

void ring_init(struct ring *ring, u8 *memory, unsigned long *slots);
void ring_enter_slow(void);
enum ring_result ring_reserve_slow(struct ring *ring, unsigned long head, u64 now, size_t size,
				   u8 **record);
void ring_set_gap_bits(struct ring *ring, const u8 *record, u64 gap_bits);
void ring_publish(struct ring *ring);
void ring_open(struct ring *ring);
void ring_shut_window(struct ring *ring);
unsigned long ring_flush(struct ring *ring, unsigned int flags);
unsigned long ring_cut(struct ring *ring);

/* Any CPU may ask. */
unsigned long ring_produced(const struct ring *ring);
unsigned long ring_consumed(const struct ring *ring);
unsigned long ring_backlog(const struct ring *ring);
bool ring_is_quiet(const struct ring *ring);
bool ring_has_unreported_losses(const struct ring *ring);

/* The reader's. */
int ring_hold(struct ring *ring, unsigned long position);
int ring_hold_next(struct ring *ring);
void ring_release(struct ring *ring);
void ring_consume_to(struct ring *ring, unsigned long position);

#endif

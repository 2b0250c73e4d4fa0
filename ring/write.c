// SPDX-License-Identifier: GPL-2.0-only
/* The writers' slow paths: closing, opening and publishing packets. */
#include <linux/kernel.h>
#include <linux/mm.h>
#include <linux/string.h>

#include "ring/ring.h"

/* Only while no writer can run on the ring's CPU. */
void ring_init(struct ring *ring, u8 *memory, unsigned long *slots)
{
	for (unsigned int i = 0; i < ring->shape->count; i++)
		slots[i] = i;
	ring->spare = ring->shape->count;
	ring->memory = memory;
	ring->slots = slots;
}

static bool is_open(const struct ring *ring, unsigned long head)
{
	return head != ring_packet_start(ring, head);
}

static struct tallytrace_packet *packet_at(const struct ring *ring, unsigned long position)
{
	return ring_subbuffer(ring, READ_ONCE(*ring_slot(ring, position)));
}

static bool has_gap_bits(const struct ring *ring)
{
	return ring->shape->header_size == ctf_packet_header_size(true);
}

/*
 * Keeps the @kept bits of a packet's gap bits, sets @added, and returns the old bits. Inner writers
 * set gap bits too, so this must be atomic. It goes by halves, because the field is aligned to only
 * four bytes.
 */
static u64 change_gap_bits(const struct ring *ring, struct tallytrace_packet *packet, u64 kept,
			   u64 added)
{
	u32 *half = (u32 *)((u8 *)packet + offsetof(struct tallytrace_packet, counter_gaps));
	u64 before = 0;

	static_assert(offsetof(struct tallytrace_packet, counter_gaps) % sizeof(*half) == 0);
	if (!has_gap_bits(ring))
		return 0;
	for (unsigned int shift = 0; shift < 64; shift += 32, half++) {
		u32 old, new;

		do {
			old = READ_ONCE(*half);
			new = (old & (kept >> shift)) | (added >> shift);
		} while (new != old && cmpxchg_local(half, old, new) != old);
		before |= (u64)old << shift;
	}
	return before;
}

static void add_gap_bits(const struct ring *ring, struct tallytrace_packet *packet, u64 gap_bits)
{
	if (gap_bits)
		change_gap_bits(ring, packet, U64_MAX, gap_bits);
}

static bool has_room(const struct ring *ring, unsigned long start)
{
	unsigned long tail;

	if (ring->shape->overwrite) {
		/* An outer writer may still be filling anything that is not yet published. */
		tail = READ_ONCE(ring->produced);
	} else {
		/* [consume] Partner: ring_consume_to(). Else we could write under the reader. */
		tail = smp_load_acquire(&ring->consumed);
	}
	/* Nothing is published while we are inside, so the tail has not passed @start. */
	return start - tail < ring_capacity(ring->shape);
}

/* Takes the slot for the packet at @start, with whichever sub-buffer it has now. */
static void claim_slot(struct ring *ring, unsigned long start)
{
	unsigned long *slot = ring_slot(ring, start);
	unsigned long tag = ring_slot_tag(ring, start);
	unsigned long old;

	do {
		old = READ_ONCE(*slot);
		/* An inner writer was here first. */
		if (old >= tag)
			return;
		/*
		 * [swap] Partners: ring_hold() and ring_release(). Whoever comes
		 * second fails, so a sub-buffer never has two owners.
		 */
	} while (cmpxchg(slot, old, tag | (old & RING_SLOT_INDEX)) != old);
}

static enum ring_result open_packet(struct ring *ring, unsigned long *head, u64 now)
{
	const struct ring_shape *shape = ring->shape;
	unsigned long start = *head;
	struct tallytrace_packet *packet;
	u64 old_bits;

	if (!has_room(ring, start))
		return RING_NO_ROOM;
	claim_slot(ring, start);
	packet = packet_at(ring, start);
	/*
	 * The sub-buffer still has the gap bits of its last packet. They are cleared before the
	 * head moves, because after that they could not be told from an inner writer's.
	 */
	old_bits = change_gap_bits(ring, packet, 0, 0);
	*head += shape->header_size;
	if (cmpxchg_local(&ring->head, start, *head) != start) {
		/*
		 * The writer that won the race may have set the bits that we cleared, so we put
		 * them back. A bit too many is safe, and one too few is not.
		 */
		add_gap_bits(ring, packet, old_bits);
		return RING_RACED;
	}
	WRITE_ONCE(ring->last_time, now);

	/* Only our own fields are written, since an inner writer may close the packet meanwhile. */
	packet->magic = TALLYTRACE_PACKET_MAGIC;
	memcpy(packet->uuid, shape->uuid, sizeof(packet->uuid));
	packet->stream_id = shape->stream_id;
	packet->stream_instance_id = ring->cpu;
	packet->timestamp_begin = now;
	packet->sequence = start >> shape->order;
	packet->cpu_id = ring->cpu;
	add_gap_bits(ring, packet, READ_ONCE(ring->gap_bits));
	return RING_DONE;
}

/* An inner writer may have told of more losses already. */
static void note_reported(struct ring *ring, unsigned long lost)
{
	unsigned long old;

	do {
		old = READ_ONCE(ring->lost_reported);
	} while (old < lost && cmpxchg_local(&ring->lost_reported, old, lost) != old);
}

static enum ring_result close_packet(struct ring *ring, unsigned long *head, u64 now)
{
	unsigned long start = ring_packet_start(ring, *head);
	unsigned long end = *head;
	struct tallytrace_packet *packet;
	/*
	 * The count is read before the head moves, so that a later packet never has a lower one.
	 * The first packet of a trace or a chunk keeps the old count, because readers only take
	 * differences, and would miss the losses in it.
	 */
	unsigned long lost = start == READ_ONCE(ring->chunk_start) ? READ_ONCE(ring->chunk_lost) :
								     atomic_long_read(&ring->lost);

	*head = start + ring_packet_size(ring->shape);
	barrier();
	if (cmpxchg_local(&ring->head, end, *head) != end)
		return RING_RACED;
	WRITE_ONCE(ring->last_time, now);

	packet = packet_at(ring, start);
	packet->timestamp_end = now;
	packet->content_bits = (end - start) * 8;
	packet->packet_bits = PAGE_ALIGN(end - start) * 8;
	packet->events_discarded = lost;
	add_gap_bits(ring, packet, READ_ONCE(ring->gap_bits));
	note_reported(ring, lost);
	WRITE_ONCE(ring->unpublished, true);
	return RING_DONE;
}

/*
 * After any loss, the first packet of a rotation's chunk is left empty and takes no
 * time. That tells a reader of this chunk alone that its count is from earlier ones.
 */
static enum ring_result next_packet(struct ring *ring, unsigned long *head, u64 now)
{
	bool begins_chunk = *head && *head == READ_ONCE(ring->chunk_start);
	enum ring_result result = open_packet(ring, head, now);

	if (result == RING_DONE && begins_chunk && atomic_long_read(&ring->lost))
		return close_packet(ring, head, now);
	return result;
}

/* Points the fast path at the packet at @start. */
static void move_window(struct ring *ring, unsigned long start)
{
	/* The window and the limit must not change under a writer that we interrupted. */
	if (ring->nest > 1 || READ_ONCE(ring->shape->slow_only))
		return;
	WRITE_ONCE(ring->window, (unsigned long)packet_at(ring, start) - start);
	/* Until the limit moves, it keeps inner writers away from the window. */
	barrier();
	WRITE_ONCE(ring->limit, start + ring_packet_size(ring->shape));
}

/*
 * Sends all later records to the slow path, for as long as the shape says "slow_only".
 * It runs as ring_flush() does. A writer that it interrupts has its time already.
 */
void ring_shut_window(struct ring *ring)
{
	WRITE_ONCE(ring->limit, 0);
}

/*
 * Comes between ring_enter() and the first ring_now(). Interrupts must stay off
 * until the reservation is made, so that a flush cannot fall between the two.
 */
void ring_enter_slow(void)
{
	/*
	 * [quiet] Partner: ring_is_quiet(). A flush that saw no writer has told
	 * live viewers that no event before its time will come.
	 */
	smp_mb();
}

enum ring_result ring_reserve_slow(struct ring *ring, unsigned long head, u64 now, size_t size,
				   u8 **record)
{
	unsigned long packet_size = ring_packet_size(ring->shape);
	enum ring_result result = RING_DONE;
	unsigned long start;

	/* A packet is never filled to its last byte: the head would look closed. */
	if (!ring->slots || size >= packet_size - ring->shape->header_size)
		return RING_NO_ROOM;
	if (head - ring_packet_start(ring, head) + size >= packet_size)
		result = close_packet(ring, &head, now);
	while (result == RING_DONE && !is_open(ring, head))
		result = next_packet(ring, &head, now);
	if (result != RING_DONE)
		return result;
	if (cmpxchg_local(&ring->head, head, head + size) != head)
		return RING_RACED;
	WRITE_ONCE(ring->last_time, now);

	/* [quiet] Partner: ring_is_quiet(). The head shows before ring_leave() does. */
	smp_wmb();
	start = ring_packet_start(ring, head);
	move_window(ring, start);
	*record = (u8 *)packet_at(ring, start) + (head - start);
	return RING_DONE;
}

/* Sets @gap_bits in the packet of @record, which the caller has reserved and not yet left. */
void ring_set_gap_bits(struct ring *ring, const u8 *record, u64 gap_bits)
{
	unsigned long index = (record - ring->memory) >> ring->shape->order;

	add_gap_bits(ring, ring_subbuffer(ring, index), gap_bits);
}

/* No writer is under way below us, so every closed packet is whole. */
void ring_publish(struct ring *ring)
{
	unsigned long closed, old;

	WRITE_ONCE(ring->unpublished, false);
	/* A packet closed after the head is read sets the flag again. */
	barrier();
	closed = ring_packet_start(ring, READ_ONCE(ring->head));
	do {
		old = READ_ONCE(ring->produced);
		if (old >= closed)
			return;
		/* [publish] Partner: ring_produced(). Else a reader could copy half a record. */
	} while (cmpxchg(&ring->produced, old, closed) != old);
}

/* Makes sure that a packet is open, or that none is. Returns true if that took a step. */
static bool set_open(struct ring *ring, bool open)
{
	enum ring_result result;

	do {
		unsigned long head = ring_head(ring);

		if (is_open(ring, head) == open)
			return false;
		result = open ? next_packet(ring, &head, ring_now(ring)) :
				close_packet(ring, &head, ring_now(ring));
	} while (result == RING_RACED);
	return result == RING_DONE;
}

/* Opens the first packet, so that a silent CPU's stream spans the trace too. */
void ring_open(struct ring *ring)
{
	set_open(ring, true);
}

static void add_empty_packet(struct ring *ring)
{
	set_open(ring, true);
	set_open(ring, false);
}

static bool wants_empty_packet(const struct ring *ring, unsigned int flags)
{
	if ((flags & RING_FLUSH_LOSSES) && ring_has_unreported_losses(ring))
		return true;
	/* Each snapshot of an idle flight recorder would otherwise push real events out. */
	return (flags & RING_FLUSH_EMPTY) && !(ring->shape->overwrite && ring_backlog(ring));
}

static void close_packets(struct ring *ring, unsigned int flags)
{
	if (set_open(ring, false))
		flags &= ~RING_FLUSH_EMPTY;
	/* A first packet cannot tell of losses, so they may take a second one. */
	if (ring_head(ring) == ring->chunk_start &&
	    wants_empty_packet(ring, flags & RING_FLUSH_LOSSES)) {
		add_empty_packet(ring);
		flags &= ~RING_FLUSH_EMPTY;
	}
	if (wants_empty_packet(ring, flags))
		add_empty_packet(ring);
}

/*
 * Closes the open packet. Runs on the ring's CPU with interrupts off, or anywhere
 * while that CPU is offline. Returns what "produced" will be once the writer that
 * it interrupted, if any, has left.
 */
unsigned long ring_flush(struct ring *ring, unsigned int flags)
{
	unsigned long closed;

	ring_enter(ring);
	close_packets(ring, flags);
	closed = ring_packet_start(ring, ring_head(ring));
	if (ring_leave(ring))
		ring_publish(ring);
	return closed;
}

/* A full ring has no room for a packet that tells of its losses, so its last one is amended. */
static void amend_last_packet(struct ring *ring)
{
	unsigned long head = ring_head(ring), lost = atomic_long_read(&ring->lost);
	unsigned long start = head - ring_packet_size(ring->shape);
	struct tallytrace_packet *packet;

	if (ring->shape->overwrite || is_open(ring, head) || has_room(ring, head))
		return;
	packet = packet_at(ring, start);
	if (packet == ring->held)
		return;
	packet->timestamp_end = ring_now(ring);
	packet->events_discarded = lost;
	WRITE_ONCE(ring->last_time, packet->timestamp_end);
	note_reported(ring, lost);
}

/*
 * Ends a rotation's chunk, whose packets then tell of all losses so far, and returns
 * where the next begins. It runs as ring_flush() does, with the reader kept out.
 */
unsigned long ring_cut(struct ring *ring)
{
	unsigned long start;

	ring_enter(ring);
	if (atomic_long_read(&ring->lost))
		close_packets(ring, RING_FLUSH_LOSSES);
	if (ring_has_unreported_losses(ring))
		amend_last_packet(ring);
	/*
	 * The head is read first. If an NMI then closes that packet, the two stores below have no
	 * effect, which is safe.
	 */
	start = ring_packet_start(ring, ring_head(ring));
	WRITE_ONCE(ring->chunk_lost, READ_ONCE(ring->lost_reported));
	barrier();
	WRITE_ONCE(ring->chunk_start, start);
	if (ring_leave(ring))
		ring_publish(ring);
	return start;
}

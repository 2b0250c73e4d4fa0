// SPDX-License-Identifier: GPL-2.0-only
/* The reader's side of a ring: positions, and holding packets. */
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "ring/ring.h"

unsigned long ring_produced(const struct ring *ring)
{
	/* [publish] Partner: ring_publish(). The packets below it are whole. */
	return smp_load_acquire(&ring->produced);
}

/* Where the last packet ends, be it open or closed. */
static unsigned long ring_end(const struct ring *ring)
{
	return ring_packet_start(ring, READ_ONCE(ring->head) + ring_packet_size(ring->shape) - 1);
}

/* The oldest packet that is neither consumed nor overwritten. */
unsigned long ring_consumed(const struct ring *ring)
{
	unsigned long consumed = READ_ONCE(ring->consumed);
	unsigned long capacity = ring_capacity(ring->shape);
	unsigned long end = ring_end(ring);

	return ring->shape->overwrite && end > consumed + capacity ? end - capacity : consumed;
}

/* The bytes of the ring that are in use, in whole packets. */
unsigned long ring_backlog(const struct ring *ring)
{
	unsigned long consumed = ring_consumed(ring);

	return ring_end(ring) - consumed;
}

/* True if no packet is open, and any later record will bear a later time than now. */
bool ring_is_quiet(const struct ring *ring)
{
	/* [quiet] Partner: ring_enter_slow(). We see that writer, or its clock is after ours. */
	smp_mb();
	if (READ_ONCE(ring->nest))
		return false;
	/* [quiet] Partner: ring_reserve_slow(). A writer that has left has moved the head. */
	smp_rmb();
	return READ_ONCE(ring->head) == ring_produced(ring);
}

bool ring_has_unreported_losses(const struct ring *ring)
{
	return atomic_long_read(&ring->lost) != READ_ONCE(ring->lost_reported);
}

int ring_hold(struct ring *ring, unsigned long position)
{
	unsigned long *slot = ring_slot(ring, position);
	unsigned long tag = ring_slot_tag(ring, position);
	struct tallytrace_packet *packet;
	unsigned long old;

	if (ring->held)
		return -EBUSY;
	position = ring_packet_start(ring, position);
	if (position < ring->consumed || position >= ring_produced(ring))
		return -EAGAIN;
	old = READ_ONCE(*slot);
	if ((old & ~RING_SLOT_INDEX) != tag)
		return -EAGAIN;
	/* [swap] Partner: claim_slot(). If the writer won, the packet is overwritten. */
	if (ring->shape->overwrite &&
	    cmpxchg(slot, old, tag | RING_SLOT_BORROWED | ring->spare) != old)
		return -EAGAIN;

	packet = ring_subbuffer(ring, old);
	/* Old records, cleared ones among them, must not reach a file as padding. */
	memset((u8 *)packet + packet->content_bits / 8, 0,
	       (packet->packet_bits - packet->content_bits) / 8);
	ring->held = packet;
	ring->held_position = position;
	return 0;
}

int ring_hold_next(struct ring *ring)
{
	unsigned long produced = ring_produced(ring);
	unsigned long position = ring_consumed(ring);
	int ret = ring->held ? -EBUSY : -EAGAIN;

	/* In overwrite mode the writer can take a packet just before we do. */
	for (; ret == -EAGAIN && position < produced; position += ring_packet_size(ring->shape))
		ret = ring_hold(ring, position);
	return ret;
}

/* Lets go of the held packet, which can be held again unless it was overwritten. */
void ring_release(struct ring *ring)
{
	if (ring->shape->overwrite) {
		unsigned long index = ((u8 *)ring->held - ring->memory) >> ring->shape->order;
		unsigned long tag = ring_slot_tag(ring, ring->held_position);
		unsigned long lent = tag | RING_SLOT_BORROWED | ring->spare;

		/* [swap] Partner: claim_slot(). If the writer took our spare, this is the new one. */
		if (cmpxchg(ring_slot(ring, ring->held_position), lent, tag | index) != lent)
			ring->spare = index;
	}
	ring->held = NULL;
}

/* Nothing may be held. */
void ring_consume_to(struct ring *ring, unsigned long position)
{
	if (position <= ring->consumed)
		return;
	/* [consume] Partner: has_room(). Our reads come before the writer's next writes. */
	smp_store_release(&ring->consumed, position);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * A snapshot of an idle CPU would end with its last record, long ago. An empty packet that is made
 * outside the ring shows that nothing has happened since, and overwrites no record.
 */
#include <linux/string.h>

#include "ring/idle.h"

static void describe(const struct ring *ring, unsigned long position, u64 now,
		     struct tallytrace_packet *packet)
{
	const struct ring_shape *shape = ring->shape;

	*packet = (struct tallytrace_packet){
		.magic = TALLYTRACE_PACKET_MAGIC,
		.stream_id = shape->stream_id,
		.stream_instance_id = ring->cpu,
		.timestamp_begin = now,
		.timestamp_end = now,
		.content_bits = shape->header_size * 8,
		.packet_bits = shape->header_size * 8,
		.sequence = position >> shape->order,
		/* Readers would take a total that falls for a loss of nearly 2^64 events. */
		.events_discarded = atomic_long_read(&ring->lost),
		.cpu_id = ring->cpu,
		.counter_gaps = READ_ONCE(ring->gap_bits),
	};
	memcpy(packet->uuid, shape->uuid, sizeof(packet->uuid));
}

unsigned long ring_stream_flush_or_describe(struct ring_stream *stream,
					    struct tallytrace_packet *packet)
{
	const struct ring *ring = &stream->ring;
	/* The last packet's times are no later than a clock that is read after this. */
	unsigned long end = ring_produced(ring);
	u64 now = ring_now(ring);

	lockdep_assert_held(&stream->reader_lock);
	/* lttng-consumerd fails a snapshot if a ring has no packet at all. */
	ring_stream_flush(stream, ring_backlog(ring) ? 0 : RING_FLUSH_EMPTY);
	/* A session that is stopped cannot say that nothing has happened. */
	if (ring_produced(ring) != end || ring_set_state(stream->set) != RING_SET_RECORDING)
		return 0;
	describe(ring, end, now, packet);
	return end;
}

// SPDX-License-Identifier: GPL-2.0-only
#include <linux/errno.h>
#include <linux/mm.h>
#include <string.h>

#include "rig.h"
#include "unit.h"

#define SPAN	     ctf_header_span(CTF_HEADER_COMPACT, 0)
#define MAX_ATTEMPTS 16

/* It follows the record's header, and is followed by copies of the serial's low byte. */
struct body {
	u64 time;
	u64 gap_bits;
	u32 serial;
	u8 size;
} __packed;

struct rig rig;

u64 lttng_clock(void)
{
	return shim_access(++rig.clock);
}

void rig_start(bool overwrite, unsigned int count)
{
	shim_interrupt = NULL;
	memset(&rig, 0, sizeof(rig));
	rig.shape = (struct ring_shape){
		.order = RIG_ORDER,
		.count = count,
		.header_size = ctf_packet_header_size(true),
		.overwrite = overwrite,
		.stream_id = 7,
		.uuid = "0123456789abcde",
	};
	rig.ring.shape = &rig.shape;
	rig.ring.cpu = 3;
	ring_init(&rig.ring, rig.memory, rig.slots);
}

static void fill(u8 *out, bool extended, const struct body *body)
{
	out = ctf_put_header(out, CTF_HEADER_COMPACT, extended, 0, body->time);
	memcpy(out, body, sizeof(*body));
	barrier();
	memset(out + sizeof(*body), body->serial, body->size - sizeof(*body));
}

static void leave(void)
{
	if (ring_leave(&rig.ring))
		ring_publish(&rig.ring);
}

static bool write_quickly(struct body *body)
{
	struct ring *ring = &rig.ring;
	bool extended, done;
	unsigned long head;
	s64 elapsed;
	u8 *out;

	ring_enter(ring);
	head = ring_head(ring);
	body->time = lttng_clock();
	elapsed = body->time - READ_ONCE(ring->last_time);
	extended = elapsed >= SPAN;
	done = elapsed >= 0 &&
	       ring_reserve(ring, head, body->time,
			    ctf_header_size(CTF_HEADER_COMPACT, extended) + body->size, &out);
	if (done)
		fill(out, extended, body);
	leave();
	return done;
}

static bool write_slowly(struct body *body)
{
	unsigned int attempts = MAX_ATTEMPTS;
	bool extended, irqs_off = rig.irqs_off;
	struct ring *ring = &rig.ring;
	enum ring_result result;
	u8 *out;

	ring_enter(ring);
	rig.irqs_off = true;
	ring_enter_slow();
	do {
		unsigned long head = ring_head(ring);
		size_t size = body->size;

		body->time = ring_now(ring);
		extended = body->time - READ_ONCE(ring->last_time) >= SPAN;
		size += ctf_header_size(CTF_HEADER_COMPACT, extended);
		result = ring_reserve_slow(ring, head, body->time, size, &out);
	} while (result == RING_RACED && --attempts);
	rig.irqs_off = irqs_off;

	if (result == RING_DONE) {
		fill(out, extended, body);
		if (body->gap_bits)
			ring_set_gap_bits(ring, out, body->gap_bits);
	}
	leave();
	return result == RING_DONE;
}

bool rig_write(size_t size, u64 gap_bits)
{
	struct body body = { 0, gap_bits, ++rig.emitted, size - CTF_HEADER_COMPACT };

	if ((!gap_bits && write_quickly(&body)) || write_slowly(&body)) {
		rig.accepted++;
		return true;
	}
	ring_count_lost(&rig.ring);
	return false;
}

void rig_flush(unsigned int flags)
{
	u64 now = rig.clock;
	unsigned long closed;

	if (!flags && ring_is_quiet(&rig.ring)) {
		closed = ring_produced(&rig.ring);
	} else {
		/* The IPI would have to wait, which is the same as asking later. */
		if (rig.irqs_off)
			return;
		rig.irqs_off = true;
		closed = ring_flush(&rig.ring, flags);
		rig.irqs_off = false;
	}
	rig.promised_position = closed;
	rig.promised_time = now;
}

void rig_cut(void)
{
	if (rig.irqs_off)
		return;
	rig.irqs_off = true;
	ring_cut(&rig.ring);
	rig.irqs_off = false;
}

bool rig_hold(void)
{
	int err = ring_hold_next(&rig.ring);

	if (err) {
		assert_int_equal(err, -EAGAIN);
		return false;
	}
	memcpy(rig.held_copy, rig.ring.held, RIG_PACKET_SIZE);
	return true;
}

/* Advances the reader's time as a CTF reader would. */
static const u8 *read_header(const u8 *at)
{
	u32 word;

	if (*at == CTF_COMPACT_ESCAPE) {
		u64 time = ((const struct ctf_extension *)(at + 1))->time;

		assert_true(time >= rig.time);
		rig.time = time;
		return at + ctf_header_size(CTF_HEADER_COMPACT, true);
	}
	memcpy(&word, at, sizeof(word));
	rig.time += ((word >> CTF_COMPACT_ID_BITS) - rig.time) % SPAN;
	return at + sizeof(word);
}

static bool is_all(const u8 *at, const u8 *end, u8 value)
{
	return at == end || (*at == value && !memcmp(at, at + 1, end - at - 1));
}

static void check_records(const struct tallytrace_packet *packet)
{
	const u8 *start = (const u8 *)packet, *end = start + packet->content_bits / 8;
	const u8 *at = start + sizeof(*packet);

	while (at < end) {
		const struct body *body = (const struct body *)read_header(at);

		at = (const u8 *)body + body->size;
		assert_true(body->size >= sizeof(*body) && at <= end);
		assert_int_equal(body->time, rig.time);
		assert_true(is_all((const u8 *)(body + 1), at, body->serial));
		assert_int_equal(packet->counter_gaps & body->gap_bits, body->gap_bits);
		if (rig.promised_time && rig.ring.held_position >= rig.promised_position)
			assert_true(body->time > rig.promised_time);
		rig.recorded++;
	}
	assert_true(is_all(end, start + packet->packet_bits / 8, 0));
}

static void check_packet(const struct tallytrace_packet *packet)
{
	assert_int_equal(packet->magic, TALLYTRACE_PACKET_MAGIC);
	assert_true(!memcmp(packet->uuid, rig.shape.uuid, TALLYTRACE_UUID_SIZE));
	assert_int_equal(packet->stream_id, rig.shape.stream_id);
	assert_int_equal(packet->stream_instance_id, rig.ring.cpu);
	assert_int_equal(packet->cpu_id, rig.ring.cpu);
	assert_in_range(packet->content_bits / 8, sizeof(*packet), RIG_PACKET_SIZE - 1);
	assert_int_equal(packet->packet_bits / 8, PAGE_ALIGN(packet->content_bits / 8));

	assert_int_equal(packet->sequence, rig.ring.held_position >> RIG_ORDER);
	assert_true(packet->sequence >= rig.next_sequence);
	rig.skipped_packets += packet->sequence - rig.next_sequence;
	rig.next_sequence = packet->sequence + 1;
	assert_true(packet->events_discarded >= rig.discarded);
	rig.discarded = packet->events_discarded;

	assert_true(packet->timestamp_begin >= rig.time);
	rig.time = packet->timestamp_begin;
	check_records(packet);
	assert_true(packet->timestamp_end >= rig.time);
	rig.time = packet->timestamp_end;
}

void rig_consume(void)
{
	struct ring *ring = &rig.ring;

	assert_true(!memcmp(rig.held_copy, ring->held, RIG_PACKET_SIZE));
	check_packet(ring->held);
	ring_release(ring);
	ring_consume_to(ring, ring->held_position + RIG_PACKET_SIZE);
}

unsigned int rig_drain(void)
{
	unsigned int count = 0;

	for (; rig.ring.held || rig_hold(); count++)
		rig_consume();
	return count;
}

/* Each sub-buffer must have exactly one owner. */
static void check_slots(void)
{
	unsigned long seen = BIT(rig.ring.spare);

	for (unsigned int i = 0; i < rig.shape.count; i++) {
		assert_false(rig.slots[i] & RING_SLOT_BORROWED);
		seen |= BIT(rig.slots[i] & RING_SLOT_INDEX);
	}
	assert_int_equal(seen, BIT(rig.shape.count + 1) - 1);
}

void rig_finish(void)
{
	struct ring *ring = &rig.ring;

	/* No closed packet may have to wait for a flush. */
	assert_int_equal(ring_produced(ring), ring_packet_start(ring, ring->head));
	do
		ring_flush(ring, RING_FLUSH_LOSSES);
	while (rig_drain());

	assert_true(ring_is_quiet(ring));
	assert_int_equal(ring_backlog(ring), 0);
	assert_int_equal(rig.accepted + rig.discarded, rig.emitted);
	if (rig.skipped_packets) {
		assert_true(rig.shape.overwrite);
		assert_true(rig.recorded <= rig.accepted);
	} else {
		assert_int_equal(rig.recorded, rig.accepted);
	}
	check_slots();
}

// SPDX-License-Identifier: GPL-2.0-only
/* The ring with one thing happening at a time. rig.c checks each packet that is read. */
#include <linux/errno.h>
#include <string.h>

#include "rig.h"
#include "unit.h"

static struct ring *const ring = &rig.ring;

static void write_large(unsigned int count)
{
	while (count--)
		rig_write(RIG_LARGE, 0);
}

static void test_a_packet_shows_only_once_it_is_closed(void **state)
{
	rig_start(false, 2);
	assert_true(ring_is_quiet(ring));
	write_large(1);
	assert_false(ring_is_quiet(ring));
	assert_false(rig_hold());
	write_large(1);
	assert_int_equal(ring_produced(ring), RIG_PACKET_SIZE);
	assert_int_equal(ring_backlog(ring), 2 * RIG_PACKET_SIZE);
	rig_finish();
	assert_int_equal(rig.recorded, 2);
}

static void test_discard_mode_keeps_the_oldest(void **state)
{
	for (unsigned int count = 1; count <= RIG_MAX_PACKETS; count *= 2) {
		rig_start(false, count);
		write_large(10);
		assert_true(ring_has_unreported_losses(ring));
		assert_int_equal(ring_flush(ring, RING_FLUSH_EMPTY), count * RIG_PACKET_SIZE);
		rig_finish();
		assert_int_equal(rig.recorded, count);
		assert_int_equal(rig.discarded, 10 - count);
	}
}

static void test_a_chunk_tells_of_its_own_losses(void **state)
{
	/* The ring is still full at the cut, or has been read. */
	for (int drained = 0; drained < 2; drained++) {
		rig_start(false, 4);
		write_large(10);
		if (drained)
			rig_drain();
		rig_cut();
		rig_drain();
		assert_int_equal(rig.discarded, 6);
		assert_int_equal(ring_consumed(ring), ring->chunk_start);

		assert_false(rig_write(RIG_ROOM, 0));
		write_large(1);
		assert_true(rig_hold());
		assert_int_equal(ring->held->events_discarded, 6);
		assert_int_equal(ring->held->content_bits / 8, sizeof(*ring->held));
		assert_int_equal(ring->held->timestamp_begin, ring->held->timestamp_end);
		rig_finish();
		assert_int_equal(rig.discarded, 7);
	}
}

static void test_a_shut_window_stays_shut(void **state)
{
	rig_start(false, 4);
	rig_write(RIG_SMALL, 0);
	assert_true(ring->limit > ring->head);
	rig.shape.slow_only = true;
	ring_shut_window(ring);
	write_large(3);
	assert_int_equal(ring->limit, 0);
	rig.shape.slow_only = false;
	rig_write(RIG_SMALL, 0);
	assert_true(ring->limit > ring->head);
	rig_finish();
	assert_int_equal(rig.recorded, 5);
}

static void test_overwrite_mode_keeps_the_newest(void **state)
{
	rig_start(true, 4);
	write_large(10);
	assert_int_equal(ring_consumed(ring), 6 * RIG_PACKET_SIZE);
	assert_int_equal(ring_hold(ring, 5 * RIG_PACKET_SIZE), -EAGAIN);
	rig_finish();
	assert_int_equal(rig.recorded, 4);
	assert_int_equal(rig.skipped_packets, 6);
	assert_int_equal(rig.discarded, 0);
}

static void test_a_held_packet_outlasts_laps(void **state)
{
	rig_start(true, 2);
	write_large(2);
	assert_true(rig_hold());
	write_large(7);
	rig_finish();
	assert_int_equal(rig.recorded, 3);
}

static void test_a_released_packet_is_offered_again(void **state)
{
	for (int overwrite = 0; overwrite < 2; overwrite++) {
		rig_start(overwrite, 4);
		write_large(3);
		assert_true(rig_hold());
		assert_int_equal(ring_hold_next(ring), -EBUSY);
		assert_int_equal(ring_hold(ring, RIG_PACKET_SIZE), -EBUSY);
		ring_release(ring);
		assert_true(rig_hold());
		assert_int_equal(ring->held_position, 0);
		rig_consume();
		assert_int_equal(ring_hold(ring, 0), -EAGAIN);
		assert_int_equal(ring_hold(ring, 2 * RIG_PACKET_SIZE), -EAGAIN);
		rig_finish();
	}
}

static void test_oversized_records_are_counted(void **state)
{
	rig_start(false, 4);
	assert_true(rig_write(RIG_ROOM - 1, 0));
	assert_false(rig_write(RIG_ROOM, 0));
	assert_int_equal(ring_produced(ring), 0);
	rig_finish();
	assert_int_equal(rig.discarded, 1);
}

static void test_a_packet_is_never_filled_to_its_last_byte(void **state)
{
	rig_start(false, 4);
	write_large(1);
	rig_write(RIG_ROOM - RIG_LARGE - 1, 0);
	assert_int_equal(ring->head, RIG_PACKET_SIZE - 1);
	write_large(1);
	rig_write(RIG_ROOM - RIG_LARGE, 0);
	assert_int_equal(ring_produced(ring), 2 * RIG_PACKET_SIZE);
	rig_finish();
}

static void test_a_ring_without_memory_counts_losses(void **state)
{
	rig_start(false, 2);
	ring->slots = NULL;
	assert_false(rig_write(RIG_SMALL, 0));
	ring_init(ring, rig.memory, rig.slots);
	rig_finish();
	assert_int_equal(rig.discarded, 1);
}

/* Readers take differences, so the count must start at 0 and one flush must go on from there. */
static void test_losses_before_the_first_packet_are_told(void **state)
{
	for (int open = 0; open < 2; open++) {
		rig_start(true, 2);
		if (open)
			ring_open(ring);
		rig_write(RIG_ROOM, 0);
		ring_flush(ring, RING_FLUSH_LOSSES);
		assert_false(ring_has_unreported_losses(ring));
		assert_true(rig_hold());
		assert_int_equal(ring->held->events_discarded, 0);
		rig_drain();
		assert_int_equal(rig.discarded, 1);
	}
}

static void test_flush_makes_empty_packets_only_on_request(void **state)
{
	rig_start(false, 4);
	assert_int_equal(ring_flush(ring, RING_FLUSH_LOSSES), 0);
	assert_int_equal(ring_flush(ring, RING_FLUSH_EMPTY), RIG_PACKET_SIZE);
	write_large(1);
	assert_int_equal(ring_flush(ring, RING_FLUSH_EMPTY), 2 * RIG_PACKET_SIZE);
	assert_int_equal(ring_flush(ring, 0), 2 * RIG_PACKET_SIZE);
	assert_int_equal(rig_drain(), 2);
}

static void test_snapshots_do_not_push_records_out(void **state)
{
	rig_start(true, 2);
	write_large(1);
	for (int i = 0; i < 5; i++)
		ring_flush(ring, RING_FLUSH_EMPTY);
	rig_finish();
	assert_int_equal(rig.recorded, 1);
}

static void test_times_survive_long_pauses(void **state)
{
	u64 span = ctf_header_span(CTF_HEADER_COMPACT, 0);

	rig_start(false, 2);
	for (u64 pause = span - 4; pause < span + 4; pause++) {
		rig.clock += pause;
		rig_write(RIG_SMALL, 0);
		rig_drain();
	}
	rig_finish();
	assert_int_equal(rig.recorded, 8);
}

static void test_times_hold_when_the_clock_steps_back(void **state)
{
	rig_start(false, 4);
	rig.clock = 1000;
	for (int i = 0; i < 8; i++) {
		rig_write(RIG_SMALL, 0);
		rig.clock -= 10;
	}
	rig_finish();
	assert_int_equal(rig.recorded, 8);
	assert_true(rig.time > 1000 && rig.clock < 1000);
}

static void test_gap_bits_stay_with_their_packets(void **state)
{
	static const u64 expected[] = { BIT_ULL(63), 2, 2, 0, 0 };

	rig_start(false, 2);
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		rig_write(RIG_SMALL, i ? 0 : BIT_ULL(63));
		ring->gap_bits = i == 1 ? 2 : 0;
		ring_flush(ring, 0);
		assert_true(rig_hold());
		assert_int_equal(ring->held->counter_gaps, expected[i]);
		rig_consume();
	}
}

static void test_without_counters_records_follow_the_short_header(void **state)
{
	size_t header_size = ctf_packet_header_size(false);
	u8 *out;

	rig_start(false, 2);
	rig.shape.header_size = header_size;
	ring->gap_bits = U64_MAX;
	ring_enter(ring);
	assert_int_equal(ring_reserve_slow(ring, 0, 1, 8, &out), RING_DONE);
	memcpy(out, "a record", 8);
	ring_leave(ring);
	ring_flush(ring, 0);
	assert_true(rig_hold());
	assert_memory_equal((u8 *)ring->held + header_size, "a record", 8);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_packet_shows_only_once_it_is_closed),
		cmocka_unit_test(test_discard_mode_keeps_the_oldest),
		cmocka_unit_test(test_a_chunk_tells_of_its_own_losses),
		cmocka_unit_test(test_a_shut_window_stays_shut),
		cmocka_unit_test(test_overwrite_mode_keeps_the_newest),
		cmocka_unit_test(test_a_held_packet_outlasts_laps),
		cmocka_unit_test(test_a_released_packet_is_offered_again),
		cmocka_unit_test(test_oversized_records_are_counted),
		cmocka_unit_test(test_a_packet_is_never_filled_to_its_last_byte),
		cmocka_unit_test(test_a_ring_without_memory_counts_losses),
		cmocka_unit_test(test_losses_before_the_first_packet_are_told),
		cmocka_unit_test(test_flush_makes_empty_packets_only_on_request),
		cmocka_unit_test(test_snapshots_do_not_push_records_out),
		cmocka_unit_test(test_times_survive_long_pauses),
		cmocka_unit_test(test_times_hold_when_the_clock_steps_back),
		cmocka_unit_test(test_gap_bits_stay_with_their_packets),
		cmocka_unit_test(test_without_counters_records_follow_the_short_header),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

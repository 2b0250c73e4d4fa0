// SPDX-License-Identifier: GPL-2.0-only
/*
 * The ring under interruption. The shim calls us around every marked access and
 * barrier, and there we run another writer, a flush or a step of the reader.
 */
#include <pthread.h>
#include <sched.h>

#include "rig.h"
#include "unit.h"

/* Task, softirq, IRQ and NMI, under a reader. */
#define MAX_DEPTH 5

enum action {
	WRITE_SMALL,
	WRITE_LARGE,
	WRITE_WITH_GAP,
	FLUSH,
	READ,
	WRITE_LAP,
	FLUSH_EMPTY,
	CUT,
	NR_ACTIONS,
};

/* Leads to: a new ring, room, no room, no open packet, a last packet, a full ring, one held. */
static const char *const preludes[] = { "", "s", "l", "sf", "ll", "lll", "llr" };

static unsigned int depth;
static bool reader_busy;

/* A cut keeps the reader out, so it counts as one of the reader's steps. */
static void read_step(bool cut)
{
	if (reader_busy)
		return;
	reader_busy = true;
	if (cut)
		rig_cut();
	else if (rig.ring.held)
		rig_consume();
	else
		rig_hold();
	reader_busy = false;
}

static void act(enum action action)
{
	depth++;
	switch (action) {
	case WRITE_SMALL:
	case WRITE_LARGE:
		rig_write(action == WRITE_SMALL ? RIG_SMALL : RIG_LARGE, 0);
		break;
	case WRITE_WITH_GAP:
		rig_write(RIG_SMALL, BIT_ULL(rig.emitted * 11 % 64));
		break;
	case WRITE_LAP:
		for (unsigned int i = 0; i <= rig.shape.count; i++)
			rig_write(RIG_LARGE, 0);
		break;
	case FLUSH:
	case FLUSH_EMPTY:
		rig_flush(action == FLUSH ? 0 : RING_FLUSH_EMPTY | RING_FLUSH_LOSSES);
		break;
	default:
		read_step(action == CUT);
	}
	depth--;
}

static void start(bool overwrite, unsigned int count, const char *prelude)
{
	depth = 0;
	reader_busy = false;
	rig_start(overwrite, count);
	for (const char *c = prelude; *c; c++)
		act(*c == 's' ? WRITE_SMALL : *c == 'l' ? WRITE_LARGE : *c == 'f' ? FLUSH : READ);
}

/* A further record shows whether the fast path was left in order. */
static void finish(void)
{
	shim_interrupt = NULL;
	assert_int_equal(ring_produced(&rig.ring), ring_packet_start(&rig.ring, rig.ring.head));
	act(WRITE_SMALL);
	rig_finish();
}

/* Each interruption comes so many points after the start of the one before it. */
static struct interruption {
	enum action action;
	unsigned int delay;
} plan[2];
static unsigned int nr_planned, nr_started, points_passed;

static void follow_plan(void)
{
	if (nr_started < nr_planned && points_passed++ == plan[nr_started].delay) {
		points_passed = 0;
		act(plan[nr_started++].action);
	}
}

/* Returns false once the last delay is so long that the interruption never came. */
static bool run_plan(const struct rig *initial, enum action outer, unsigned int count)
{
	rig = *initial;
	nr_planned = count;
	nr_started = 0;
	points_passed = 0;
	shim_interrupt = follow_plan;
	act(outer);
	finish();
	return nr_started == count;
}

/* Tries the first @nr_actions actions at every point, for each interruption from @level on. */
static unsigned long explore(const struct rig *initial, enum action outer, unsigned int level,
			     unsigned int levels, unsigned int nr_actions)
{
	struct interruption *next = &plan[level];
	unsigned long runs = 0;

	if (level == levels)
		return 1;
	for (next->action = 0; next->action < nr_actions; next->action++)
		for (next->delay = 0; run_plan(initial, outer, level + 1); next->delay++)
			runs += explore(initial, outer, level + 1, levels, nr_actions);
	return runs;
}

static void explore_all(unsigned int levels, unsigned int nr_actions)
{
	for (int overwrite = 0; overwrite < 2; overwrite++) {
		for (size_t i = 0; i < ARRAY_SIZE(preludes); i++) {
			struct rig initial;

			start(overwrite, 2, preludes[i]);
			initial = rig;
			for (enum action outer = 0; outer < nr_actions; outer++)
				assert_true(explore(&initial, outer, 0, levels, nr_actions) > 0);
		}
	}
}

static void test_one_interruption_at_every_point(void **state)
{
	explore_all(1, NR_ACTIONS);
}

/* The second falls inside the first, or after it. */
static void test_two_interruptions_at_every_pair_of_points(void **state)
{
	explore_all(2, READ + 1);
}

static u64 seed;
static unsigned int nr_random_actions;

static void interrupt_at_random(void)
{
	if (depth >= MAX_DEPTH || random_below(&seed, 30 * depth + 10))
		return;
	/* Now and then, too long a pause for the short form of a header. */
	if (!random_below(&seed, 8))
		rig.clock += ctf_header_span(CTF_HEADER_COMPACT, 0) / 2;
	act(random_below(&seed, nr_random_actions));
}

static void test_random_deep_nesting(void **state)
{
	seed = 1;
	nr_random_actions = NR_ACTIONS;
	for (unsigned int round = 0; round < 6000; round++) {
		start(round % 2, round % 4 < 2 ? 2 : 4, "");
		shim_interrupt = interrupt_at_random;
		for (int i = 0; i < 8; i++)
			act(random_below(&seed, 2) ? READ : random_below(&seed, NR_ACTIONS));
		finish();
	}
}

#define THREAD_PACKETS 3000

static bool reader_done;

static void *write_until_done(void *unused)
{
	shim_interrupt = interrupt_at_random;
	for (unsigned int i = 0; !__atomic_load_n(&reader_done, __ATOMIC_RELAXED); i++) {
		act(random_below(&seed, nr_random_actions));
		if (i % 64 == 0)
			sched_yield();
	}
	return NULL;
}

/* The reader has the main thread, since only that may fail a test. */
static void test_reader_in_another_thread(void **state)
{
	seed = 2;
	nr_random_actions = WRITE_WITH_GAP + 1;
	for (int overwrite = 0; overwrite < 2; overwrite++) {
		pthread_t writer;

		start(overwrite, 4, "");
		reader_done = false;
		assert_int_equal(pthread_create(&writer, NULL, write_until_done, NULL), 0);
		while (rig.next_sequence < THREAD_PACKETS) {
			if (rig_hold())
				rig_consume();
			else
				sched_yield();
		}
		__atomic_store_n(&reader_done, true, __ATOMIC_RELAXED);
		pthread_join(writer, NULL);
		finish();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_one_interruption_at_every_point),
		cmocka_unit_test(test_two_interruptions_at_every_pair_of_points),
		cmocka_unit_test(test_random_deep_nesting),
		cmocka_unit_test(test_reader_in_another_thread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

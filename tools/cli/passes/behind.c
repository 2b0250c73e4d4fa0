// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include <glib.h>

#include "analysis/narrowing.h"
#include "passes/behind.h"

/* With no limits, time and memory would grow with the square of the number of runnable threads. */
#define TURNS_MAX  64
#define RIVALS_MAX 8

/* A CPU's last turns. Turn number N is at N modulo TURNS_MAX. */
struct turns {
	uint64_t count;
	struct turn {
		const struct thread *thread;
		uint64_t begin, end;
	} last[TURNS_MAX];
};

/*
 * The threads that a row was behind. When it is full, a newcomer replaces the lightest and inherits
 * its weight (the Space-Saving algorithm), so a thread with much of the time is never lost.
 */
struct rivals {
	unsigned int count;
	bool partial;
	struct rival {
		const struct thread *thread;
		uint64_t time, weight;
	} each[];
};

struct queues {
	const struct analysis *analysis;
	GPtrArray *turns; /* by CPU */
	GHashTable *rivals; /* by thread, group or open instance */
	struct rivals *wait; /* of the wait that has just ended */
};

static size_t rivals_size(unsigned int count)
{
	return sizeof(struct rivals) + count * sizeof(struct rival);
}

struct queues *queues_create(const struct analysis *analysis)
{
	struct queues *queues = g_new(struct queues, 1);

	queues->analysis = analysis;
	queues->turns = g_ptr_array_new_with_free_func(free);
	queues->rivals = g_hash_table_new_full(NULL, NULL, NULL, free);
	queues->wait = g_malloc(rivals_size(RIVALS_MAX));
	return queues;
}

void queues_destroy(struct queues *queues)
{
	g_ptr_array_unref(queues->turns);
	g_hash_table_unref(queues->rivals);
	free(queues->wait);
	free(queues);
}

static struct turns *turns_of(struct queues *queues, const struct cpu *cpu)
{
	if (queues->turns->len <= cpu->number)
		g_ptr_array_set_size(queues->turns, (int)cpu->number + 1);
	if (!queues->turns->pdata[cpu->number])
		queues->turns->pdata[cpu->number] = g_new0(struct turns, 1);
	return queues->turns->pdata[cpu->number];
}

/* @rivals must have room for one more, unless it has RIVALS_MAX. */
static void add_rival(struct rivals *rivals, const struct rival *rival)
{
	struct rival *lightest = rivals->each;

	for (struct rival *at = rivals->each; at < rivals->each + rivals->count; at++) {
		if (at->thread == rival->thread) {
			at->time += rival->time;
			at->weight += rival->weight;
			return;
		}
		lightest = at->weight < lightest->weight ? at : lightest;
	}
	if (rivals->count < RIVALS_MAX) {
		rivals->each[rivals->count++] = *rival;
		return;
	}
	*lightest = (struct rival){ rival->thread, rival->time, lightest->weight + rival->weight };
	rivals->partial = true;
}

static void add_rivals(struct queues *queues, const void *row, const struct rivals *more)
{
	struct rivals *rivals = g_hash_table_lookup(queues->rivals, row);
	unsigned int count = rivals ? rivals->count : 0;

	/* Most rows have one or two, so a row gets only the room that it may need. */
	if (count < RIVALS_MAX) {
		bool partial = rivals && rivals->partial;

		g_hash_table_steal(queues->rivals, row);
		rivals = g_realloc(rivals, rivals_size(MIN(count + more->count, RIVALS_MAX)));
		*rivals = (struct rivals){ count, partial };
		g_hash_table_insert(queues->rivals, (void *)row, rivals);
	}
	for (unsigned int i = 0; i < more->count; i++)
		add_rival(rivals, &more->each[i]);
	rivals->partial |= more->partial;
}

/* Finds who had the CPU during a wait. If @narrowed, only the chosen part of that time counts. */
static const struct rivals *find_rivals(struct queues *queues, const struct state_change *change,
					bool narrowed)
{
	const struct turns *turns = turns_of(queues, change->cpu);
	const struct thread *current = change->cpu->current;
	uint64_t until = change->time, back = 0;
	struct turn turn = { current, current ? current->state_since : until, until };

	*queues->wait = (struct rivals){};
	for (;;) {
		uint64_t begin = MAX(turn.begin, change->since), end = MIN(turn.end, until);
		/* The idle task keeps no one waiting. */
		uint64_t time = begin < end && turn.thread && turn.thread->tid > 0 ? end - begin :
										     0;

		if (time && narrowed)
			time = chosen_state_time(queues->analysis, change->thread, change->cpu,
						 begin, end);
		if (time)
			add_rival(queues->wait, &(struct rival){ turn.thread, time, time });
		until = MIN(until, begin);
		if (until == change->since || back == MIN(turns->count, TURNS_MAX))
			break;
		turn = turns->last[(turns->count - ++back) % TURNS_MAX];
	}
	queues->wait->partial |= until > change->since && back == TURNS_MAX;
	return queues->wait;
}

static void end_wait(struct queues *queues, const struct state_change *change)
{
	const struct thread *thread = change->thread;
	const struct instance *lists[] = { thread->call, thread->span,
					   thread->functions.innermost };
	const struct rivals *wait = find_rivals(queues, change, false);

	if (!wait->count)
		return;
	/* Only whole instances count, so each keeps its own until it ends. */
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
		for (const struct instance *open = lists[i]; open; open = open->outer) {
			if (open->chosen)
				add_rivals(queues, open, wait);
		}
	}
	if (narrowing_text(queues->analysis))
		wait = find_rivals(queues, change, true);
	add_rivals(queues, thread, wait);
}

void queues_on_state_change(struct queues *queues, const struct state_change *change)
{
	if (change->cpu && change->from == THREAD_RUNNING) {
		struct turns *turns = turns_of(queues, change->cpu);

		turns->last[turns->count++ % TURNS_MAX] =
			(struct turn){ change->thread, change->since, change->time };
	} else if (change->cpu && state_is_runnable(change->from)) {
		end_wait(queues, change);
	}
}

/* A function's row counts the time of a recursive call once, with that of the outermost. */
static bool is_recursive(const struct instance *instance)
{
	const struct instance *outer = instance->group->kind == GROUP_FUNCTION ? instance->outer :
										 NULL;

	while (outer && outer->group != instance->group)
		outer = outer->outer;
	return outer;
}

void queues_on_instance(struct queues *queues, const struct instance *instance)
{
	const struct rivals *rivals = instance->waits[WAIT_RUNNABLE] ?
					      g_hash_table_lookup(queues->rivals, instance) :
					      NULL;

	if (!rivals)
		return;
	if (instance->whole && !is_recursive(instance))
		add_rivals(queues, instance->group, rivals);
	g_hash_table_remove(queues->rivals, instance);
}

struct behind behind_whom(const struct queues *queues, const void *row)
{
	const struct rivals *rivals = g_hash_table_lookup(queues->rivals, row);
	struct behind longest = {};

	for (unsigned int i = 0; rivals && i < rivals->count; i++) {
		if (rivals->each[i].time > longest.time)
			longest = (struct behind){ rivals->each[i].thread, rivals->each[i].time,
						   rivals->partial };
	}
	return longest;
}

// SPDX-License-Identifier: GPL-2.0-only
/* Takes starts, and keeps each thread's stack of them. */
#include <linux/slab.h>

#include "base/clock.h"
#include "base/part.h"
#include "counter/start.h"
#include "counter/thread-view.h"
#include "counter/view.h"

/* Any user can begin spans, so a stack has a limit. It doubles up to that as it fills. */
#define FIRST_ROOM 4
#define LAST_ROOM  128

struct lttng_start_stack {
	unsigned int count, room;
	struct keyed_start {
		u64 key;
		struct lttng_start start;
	} entries[];
};

/* It has no callbacks. Holding it keeps the thread table, whose entries point to the stacks. */
static struct lttng_hook hook;
bool lttng_starts_wanted __read_mostly;

int lttng_starts_get(void)
{
	int ret = lttng_hook_get(&hook);

	if (!ret)
		WRITE_ONCE(lttng_starts_wanted, true);
	return ret;
}

void lttng_starts_put(void)
{
	lockdep_assert_held(&lttng_lock);
	/* The last put waits for a grace period, so no probe has an entry when the table goes. */
	WRITE_ONCE(lttng_starts_wanted, hook.users > 1);
	lttng_hook_put(&hook);
}

void lttng_start_take(struct lttng_start *start, struct lttng_frame *frame)
{
	const struct lttng_thread_views *views = frame->counting.thread_views;
	unsigned long indexes;

	start->time = lttng_starts_are_wanted() ? lttng_clock() : 0;
	if (!start->time)
		return;
	/* Partner: lttng_growth_open(). A view that is older than this time is among these. */
	barrier();
	indexes = READ_ONCE(views->indexes);
	lttng_views_read(frame, READ_ONCE(views->counters) | (u64)indexes << LTTNG_THREAD_VALUES);
	for_each_index(i, indexes)
		start->totals[i] = frame->values[LTTNG_THREAD_VALUES + i];
}

/* With preemption off. Returns NULL if no starts are kept, or the thread has no entry. */
static struct lttng_thread *own_entry(void)
{
	struct lttng_thread *thread;

	if (!lttng_starts_are_wanted())
		return NULL;
	thread = raw_cpu_ptr(&lttng_cpu)->counting.threads->thread;
	return lttng_thread_is_spare(thread) ? NULL : thread;
}

/* Returns the room that @thread's stack must grow to for one more start, or 0. */
static unsigned int room_needed(const struct lttng_thread *thread)
{
	const struct lttng_start_stack *stack = thread ? thread->starts : NULL;

	if (!stack)
		return thread ? FIRST_ROOM : 0;
	return stack->count == stack->room && stack->room < LAST_ROOM ? 2 * stack->room : 0;
}

void lttng_start_reserve(void)
{
	struct lttng_start_stack *stack;
	struct lttng_thread *thread;
	unsigned int room;

	if (!lttng_starts_are_wanted())
		return;
	preempt_disable();
	room = room_needed(own_entry());
	preempt_enable();
	if (!room)
		return;
	stack = kzalloc(struct_size(stack, entries, room), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!stack)
		return;
	preempt_disable();
	/* The thread table may have been made anew while we slept. */
	thread = own_entry();
	if (room_needed(thread) == room) {
		stack->room = room;
		if (thread->starts) {
			stack->count = thread->starts->count;
			memcpy(stack->entries, thread->starts->entries,
			       flex_array_size(stack, entries, stack->count));
		}
		swap(thread->starts, stack);
	}
	preempt_enable();
	kfree(stack);
}

static void remove_at(struct lttng_start_stack *stack, unsigned int at)
{
	stack->count--;
	memmove(&stack->entries[at], &stack->entries[at + 1],
		flex_array_size(stack, entries, stack->count - at));
}

void lttng_start_push(struct lttng_frame *frame, u64 key)
{
	const struct lttng_thread *thread = own_entry();
	struct lttng_start_stack *stack = thread ? thread->starts : NULL;

	if (!stack)
		return;
	if (stack->count == stack->room)
		remove_at(stack, 0);
	stack->entries[stack->count].key = key;
	lttng_start_take(&stack->entries[stack->count++].start, frame);
}

void lttng_start_pop(struct lttng_start *start, u64 key)
{
	const struct lttng_thread *thread = own_entry();
	struct lttng_start_stack *stack = thread ? thread->starts : NULL;

	lockdep_assert_preemption_disabled();
	start->time = 0;
	for (unsigned int at = stack ? stack->count : 0; at--;) {
		if (stack->entries[at].key != key)
			continue;
		*start = stack->entries[at].start;
		remove_at(stack, at);
		return;
	}
}

static int __init starts_init(void)
{
	return lttng_hook_register(&hook);
}

LTTNG_PART(starts, starts_init, NULL);

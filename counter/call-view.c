// SPDX-License-Identifier: GPL-2.0-only
/* The hook that notes a thread's totals at the entry of each system call. */
#include "base/part.h"
#include "counter/call-view.h"

unsigned long lttng_call_view_indexes __read_mostly;
static unsigned int users[LTTNG_MAX_THREAD_COUNTERS];

static void on_entry(struct lttng_frame *frame, struct lttng_thread *thread)
{
	unsigned long indexes = lttng_call_view_indexes_here(frame);
	u64 counters = READ_ONCE(frame->counting.thread_views->counters);

	if (unlikely(lttng_thread_is_spare(thread)))
		return;
	lttng_counters_read(frame, counters);
	lttng_call_view_begin(frame, thread, indexes, counters);
}

static struct lttng_hook hook = {
	.room_size = sizeof(struct lttng_call_starts),
	.on_call_entry = on_entry,
	.on_call_exit = lttng_call_view_on_exit,
};

int lttng_call_view_get(unsigned int index)
{
	int ret = lttng_hook_get(&hook);

	if (!ret && !users[index]++)
		WRITE_ONCE(lttng_call_view_indexes, lttng_call_view_indexes | BIT(index));
	return ret;
}

static void forget(struct lttng_thread *thread, unsigned int index)
{
	lttng_starts_of(thread)->inverted[index] = 0;
}

void lttng_call_view_put(unsigned int index)
{
	lockdep_assert_held(&lttng_lock);
	if (!--users[index]) {
		WRITE_ONCE(lttng_call_view_indexes, lttng_call_view_indexes & ~BIT(index));
		/* A probe that is still running could store a start after we have forgotten them. */
		synchronize_rcu();
		lttng_thread_table_for_each(forget, index);
	}
	lttng_hook_put(&hook);
}

static int __init call_view_init(void)
{
	int ret = lttng_hook_register(&hook);

	return ret ?: WARN_ON(hook.number != LTTNG_CALL_VIEW_HOOK) ? -EINVAL : 0;
}

LTTNG_PART(call_view, call_view_init, NULL);

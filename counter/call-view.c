// SPDX-License-Identifier: GPL-2.0-only
/* The hook that notes a thread's totals at the entry of each system call. */
#include "base/part.h"
#include "counter/call-view.h"

static unsigned long call_indexes __read_mostly;
static unsigned int users[LTTNG_MAX_THREAD_COUNTERS];

void lttng_call_view_on_entry(struct lttng_frame *frame, struct lttng_thread *thread)
{
	const struct lttng_thread_views *views = frame->counting.thread_views;
	unsigned long indexes = READ_ONCE(call_indexes) & READ_ONCE(views->indexes);
	const struct lttng_thread_totals *own = lttng_totals_of(thread);
	struct lttng_call_starts *starts;

	if (unlikely(lttng_thread_is_spare(thread)))
		return;
	frame->have_values = READ_ONCE(views->counters);
	lttng_counters_read(frame, frame->have_values);
	starts = lttng_starts_of(thread);
	for_each_index(i, indexes)
		starts->inverted[i] = ~(frame->values[views->slots[i]] + own->offsets[i]);
	/* Partner: lttng_call_view_derive(), in an interrupt. With the flag it finds these starts. */
	barrier();
	WRITE_ONCE(starts->in_call, true);
}

static struct lttng_hook hook = {
	.room_size = sizeof(struct lttng_call_starts),
	.on_call_entry = lttng_call_view_on_entry,
	.on_call_exit = lttng_call_view_on_exit,
};

int lttng_call_view_get(unsigned int index)
{
	int ret = lttng_hook_get(&hook);

	if (!ret && !users[index]++)
		WRITE_ONCE(call_indexes, call_indexes | BIT(index));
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
		WRITE_ONCE(call_indexes, call_indexes & ~BIT(index));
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

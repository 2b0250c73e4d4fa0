// SPDX-License-Identifier: GPL-2.0-only
/* Measures from a start to now, and has the hook that notes when each system call began. */
#include "base/clock.h"
#include "base/part.h"
#include "counter/growth.h"
#include "counter/hook.h"
#include "counter/start.h"

static struct lttng_hook call_hook;

/* It is 0 outside calls. */
static u64 *entry_time_of(struct lttng_thread *thread)
{
	return lttng_hook_room(&call_hook, thread);
}

static void on_call_entry(struct lttng_frame *frame, struct lttng_thread *thread)
{
	if (!lttng_thread_is_spare(thread))
		WRITE_ONCE(*entry_time_of(thread), lttng_clock());
}

static void on_call_exit(struct lttng_thread *thread)
{
	WRITE_ONCE(*entry_time_of(thread), 0);
}

static struct lttng_hook call_hook = {
	.room_size = sizeof(u64),
	.on_call_entry = on_call_entry,
	.on_call_exit = on_call_exit,
};

int lttng_growth_open(struct lttng_growth *growth, enum lttng_growth_kind kind,
		      const struct lttng_spec *spec, const char *name)
{
	int ret = spec ? lttng_view_open(&growth->view, spec, TALLYTRACE_ABI_VIEW_THREAD, name) : 0;

	if (ret)
		return ret;
	ret = kind == LTTNG_GROWTH_IN_CALL ? lttng_hook_get(&call_hook) : lttng_starts_get();
	if (ret && spec)
		lttng_view_close(&growth->view);
	growth->kind = kind;
	growth->of_time = !spec;
	/* Partner: lttng_start_take(). Every CPU has the view by now. */
	growth->opened = lttng_clock();
	return ret;
}

void lttng_growth_close(const struct lttng_growth *growth)
{
	if (growth->kind == LTTNG_GROWTH_IN_CALL)
		lttng_hook_put(&call_hook);
	else
		lttng_starts_put();
	if (!growth->of_time)
		lttng_view_close(&growth->view);
}

static u64 time_since(const struct lttng_growth *growth, u64 begin)
{
	return begin < growth->opened ? 0 : max(lttng_clock(), begin) - begin;
}

u64 lttng_growth_read(const struct lttng_growth *growth, struct lttng_frame *frame)
{
	unsigned int flag = growth->kind == LTTNG_GROWTH_IN_SPAN ? LTTNG_SOURCE_SPAN_END :
								   LTTNG_SOURCE_RETURN;
	u64 total, before;

	if (growth->kind == LTTNG_GROWTH_IN_CALL)
		return time_since(growth, READ_ONCE(*entry_time_of(lttng_current_thread(frame))));
	if (!(frame->source->flags & flag) || frame->start->time < growth->opened)
		return 0;
	if (growth->of_time)
		return time_since(growth, frame->start->time);
	lttng_views_read(frame, lttng_view_needs(&growth->view));
	total = frame->values[lttng_view_value(&growth->view)];
	before = frame->start->totals[growth->view.index];
	return max(total, before) - before;
}

static int __init growth_init(void)
{
	return lttng_hook_register(&call_hook);
}

LTTNG_PART(growth, growth_init, NULL);

// SPDX-License-Identifier: GPL-2.0-only
/* The hook that adds up each thread's totals, and the opening and closing of thread views. */
#include <linux/cpu.h>
#include <linux/seq_file.h>

#include "base/part.h"
#include "base/refusal.h"
#include "counter/thread-view.h"

static DEFINE_PER_CPU(struct lttng_thread_views, cpu_views);
static struct view {
	unsigned int slot;
	unsigned int users;
	bool lags;
} views[LTTNG_MAX_THREAD_COUNTERS];

static void on_switch(struct lttng_frame *frame, struct lttng_thread *leaving,
		      struct lttng_thread *coming)
{
	const struct lttng_thread_views *here = frame->counting.thread_views;

	lttng_counters_read(frame, here->counters);
	lttng_thread_view_end_slice(frame, leaving, coming);
	/* The switch that perf is about to count belongs to the thread that leaves. */
	for_each_index(i, here->lagging) {
		frame->values[LTTNG_THREAD_VALUES + i] = ++lttng_totals_of(leaving)->totals[i];
		lttng_totals_of(coming)->offsets[i]--;
	}
}

/* The NMI may have recorded a later total. So that the total never falls, the slice ends there. */
static void on_interrupted_switch(struct lttng_frame *frame, struct lttng_thread *left)
{
	struct lttng_thread_totals *from = lttng_totals_of(left);
	struct lttng_thread_totals *to = lttng_totals_of(frame->counting.threads->thread);

	for_each_index(i, frame->counting.thread_views->indexes) {
		if (from->shown[i] <= from->totals[i])
			continue;
		to->offsets[i] -= from->shown[i] - from->totals[i];
		from->totals[i] = from->shown[i];
		frame->values[LTTNG_THREAD_VALUES + i] = from->totals[i];
	}
}

static void forget(struct lttng_thread *thread, unsigned int index)
{
	lttng_totals_of(thread)->totals[index] = 0;
	lttng_totals_of(thread)->shown[index] = 0;
}

static void on_cpu_dead(unsigned int cpu, struct lttng_thread *leaving, struct lttng_thread *idle)
{
	struct lttng_thread_totals *from = lttng_totals_of(leaving), *to = lttng_totals_of(idle);
	const struct lttng_thread_views *here = per_cpu_ptr(&cpu_views, cpu);

	for_each_index(i, here->indexes) {
		u64 now = lttng_counter_last(&lttng_counters_of(cpu)[here->slots[i]]);

		from->totals[i] = now + from->offsets[i];
		forget(&lttng_threads_of(cpu)->spare, i);
		to->offsets[i] = to->totals[i] - now;
	}
}

static struct lttng_hook hook = {
	.room_size = sizeof(struct lttng_thread_totals),
	.on_switch = on_switch,
	.on_interrupted_switch = on_interrupted_switch,
	.on_cpu_dead = on_cpu_dead,
};

static void add_on(unsigned int cpu, const struct view *view, u64 cpu_total)
{
	struct lttng_thread_views *here = per_cpu_ptr(&cpu_views, cpu);
	struct lttng_thread_cpu *threads = lttng_threads_of(cpu);
	unsigned int index = view - views;

	forget(&threads->spare, index);
	lttng_totals_of(threads->thread)->offsets[index] = -cpu_total;
	here->slots[index] = view->slot;
	__assign_bit(index, &here->lagging, view->lags);
	here->counters |= BIT_ULL(view->slot);
	WRITE_ONCE(here->indexes, here->indexes | BIT(index));
}

static void remove_on(unsigned int cpu, const struct view *view)
{
	struct lttng_thread_views *here = per_cpu_ptr(&cpu_views, cpu);

	here->counters &= ~BIT_ULL(view->slot);
	here->lagging &= ~BIT(view - views);
	WRITE_ONCE(here->indexes, here->indexes & ~BIT(view - views));
}

static void add_here(void *data)
{
	static const struct lttng_source nowhere;
	struct lttng_frame *frame = lttng_take_frame(&nowhere);
	const struct view *view = data;

	/* A CPU that has no frames records nothing. */
	if (!frame)
		return;
	add_on(smp_processor_id(), view,
	       lttng_counter_read(&frame->counting.counters[view->slot], frame));
	lttng_leave(frame);
}

static void remove_here(void *view)
{
	remove_on(smp_processor_id(), view);
}

static void change_everywhere(struct view *view, bool add)
{
	unsigned int cpu;

	cpus_read_lock();
	on_each_cpu(add ? add_here : remove_here, view, true);
	for_each_possible_cpu(cpu) {
		if (cpu_online(cpu))
			continue;
		if (add)
			add_on(cpu, view, lttng_counter_last(&lttng_counters_of(cpu)[view->slot]));
		else
			remove_on(cpu, view);
	}
	cpus_read_unlock();
}

static int start_view(struct view *view, unsigned int slot)
{
	const struct lttng_spec *spec = lttng_counter_spec(slot);
	int ret = lttng_hook_get(&hook);

	if (ret)
		return ret;
	view->slot = slot;
	view->lags = lttng_spec_lags(spec);
	change_everywhere(view, true);
	return 0;
}

static void stop_view(struct view *view)
{
	change_everywhere(view, false);
	/* The IPI may have interrupted the probe of a system call, which still writes a total. */
	synchronize_rcu();
	lttng_thread_table_for_each(forget, view - views);
	lttng_hook_put(&hook);
}

static struct view *find_view(unsigned int slot)
{
	struct view *unused = NULL;

	for (struct view *view = views; view < views + ARRAY_SIZE(views); view++) {
		if (view->users && view->slot == slot)
			return view;
		if (!view->users && !unused)
			unused = view;
	}
	return unused;
}

int lttng_thread_view_get(unsigned int slot)
{
	struct view *view = find_view(slot);
	int ret;

	lockdep_assert_held(&lttng_lock);
	if (!view)
		return lttng_refuse(-ENOSPC, "%d counters have a thread or call view, the limit",
				    LTTNG_MAX_THREAD_COUNTERS);
	ret = view->users ? 0 : start_view(view, slot);
	if (ret)
		return ret;
	view->users++;
	return view - views;
}

void lttng_thread_view_put(unsigned int index)
{
	lockdep_assert_held(&lttng_lock);
	if (!--views[index].users)
		stop_view(&views[index]);
}

void lttng_threads_show(struct seq_file *file)
{
	lockdep_assert_held(&lttng_lock);
	seq_printf(file, "threads: counters=%u entries=%lu stateless_slices=%lu\n", hook.users,
		   lttng_thread_table_size(), lttng_stateless_slices());
}

static int __init thread_view_init(void)
{
	int ret = lttng_hook_register(&hook);
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(lttng_cpu.counting.thread_views, cpu) = per_cpu_ptr(&cpu_views, cpu);
	return ret ?: WARN_ON(hook.number != LTTNG_THREAD_VIEW_HOOK) ? -EINVAL : 0;
}

LTTNG_PART(thread_view, thread_view_init, NULL);

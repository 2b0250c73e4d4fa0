// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/seq_file.h>

#include "base/refusal.h"
#include "counter/thread.h"
#include "lttng-events.h"

struct lttng_source *lttng_switch_hook, *lttng_call_hook;
unsigned long lttng_call_indexes __read_mostly;

static struct lttng_thread_cpu __percpu *thread_cpus __read_mostly;
static struct view {
	unsigned int slot;
	unsigned int users;
	unsigned int call_users; /* a part of @users */
	bool lag;
} views[LTTNG_MAX_THREAD_COUNTERS];
static unsigned int nr_views;
static enum cpuhp_state hotplug_state;

struct lttng_thread_cpu *lttng_threads_of(unsigned int cpu)
{
	return per_cpu_ptr(thread_cpus, cpu);
}

/* The totals for a slice of @task that begins now, if the store lacks them or just did. */
struct lttng_thread *lttng_thread_adopt(struct lttng_frame *frame, const struct task_struct *task)
{
	struct lttng_thread_cpu *cpu = frame->threads;
	struct lttng_thread *thread;

	lttng_allow_self_events(frame, true);
	thread = lttng_thread_table_find(task) ?: lttng_thread_table_add(task);
	lttng_allow_self_events(frame, false);
	if (thread) {
		lttng_gap_end(&cpu->gaps);
		if (!task->pid)
			cpu->idle = thread;
		return thread;
	}
	lttng_gap_begin(&cpu->gaps, LTTNG_GAP_NO_MEMORY, -ENOMEM);
	cpu->stateless_slices++;
	cpu->spare.in_call = false;
	return &cpu->spare;
}

void lttng_thread_retire(struct lttng_frame *frame, struct lttng_thread *thread)
{
	if (thread == &frame->threads->spare)
		return;
	lttng_allow_self_events(frame, true);
	lttng_thread_table_retire(thread);
	lttng_allow_self_events(frame, false);
}

/* The switch that is about to be counted belongs to the thread that leaves. */
void lttng_threads_move_lag(struct lttng_frame *frame, struct lttng_thread *coming)
{
	for_each_index(i, frame->threads->lagging) {
		frame->values[LTTNG_THREAD_VALUES + i] = ++frame->threads->thread->totals[i];
		coming->offsets[i]--;
	}
}

/* An NMI in the middle of a switch may have recorded a later total. The slice then ends there. */
void lttng_threads_catch_up(struct lttng_frame *frame, struct lttng_thread *left)
{
	for_each_index(i, frame->threads->indexes) {
		if (left->shown[i] <= left->totals[i])
			continue;
		frame->threads->thread->offsets[i] -= left->shown[i] - left->totals[i];
		left->totals[i] = left->shown[i];
		frame->values[LTTNG_THREAD_VALUES + i] = left->totals[i];
	}
}

void lttng_threads_derive(struct lttng_frame *frame, u64 wanted)
{
	const struct lttng_thread_cpu *cpu = frame->threads;
	/* From the tracepoint to the switch itself, the current thread's slice is over. */
	bool running = READ_ONCE(cpu->task) == current;
	struct lttng_thread *thread = running ? cpu->thread : cpu->left;
	u64 *totals = frame->values + LTTNG_THREAD_VALUES;

	lttng_counters_read(frame, wanted & GENMASK_ULL(LTTNG_MAX_COUNTERS - 1, 0));
	for_each_index(i, (u8)(wanted >> LTTNG_THREAD_VALUES)) {
		if (running) {
			totals[i] = frame->values[cpu->slots[i]] + thread->offsets[i];
			thread->shown[i] = totals[i];
		} else {
			totals[i] = max(thread->totals[i], thread->shown[i]);
		}
	}
	for_each_index(i, wanted >> LTTNG_CALL_VALUES) {
		u64 start = READ_ONCE(thread->in_call) ? thread->call_starts[i] : U64_MAX;

		frame->values[LTTNG_CALL_VALUES + i] = totals[i] > start ? totals[i] - start : 0;
	}
}

void lttng_call_begin(struct lttng_frame *frame, unsigned long indexes)
{
	const struct lttng_thread_cpu *cpu = frame->threads;
	struct lttng_thread *thread = cpu->thread;

	indexes &= READ_ONCE(cpu->indexes);
	frame->have_values = READ_ONCE(cpu->counters);
	lttng_counters_read(frame, frame->have_values);
	for_each_index(i, indexes)
		thread->call_starts[i] = frame->values[cpu->slots[i]] + thread->offsets[i];
	/* An interrupt that sees the flag finds this call's starts. */
	barrier();
	WRITE_ONCE(thread->in_call, true);
}

void lttng_call_end(void)
{
	preempt_disable_notrace();
	WRITE_ONCE(raw_cpu_ptr(thread_cpus)->thread->in_call, false);
	preempt_enable_notrace();
}

static void set_view(struct lttng_thread_cpu *cpu, const struct view *view, u64 cpu_total)
{
	unsigned int index = view - views;

	cpu->spare.totals[index] = 0;
	cpu->spare.shown[index] = 0;
	cpu->spare.call_starts[index] = U64_MAX;
	cpu->thread->offsets[index] = -cpu_total;
	cpu->slots[index] = view->slot;
	__assign_bit(index, &cpu->lagging, view->lag);
	cpu->counters |= BIT_ULL(view->slot);
	WRITE_ONCE(cpu->indexes, cpu->indexes | BIT(index));
}

static void clear_view(struct lttng_thread_cpu *cpu, const struct view *view)
{
	cpu->counters &= ~BIT_ULL(view->slot);
	cpu->lagging &= ~BIT(view - views);
	WRITE_ONCE(cpu->indexes, cpu->indexes & ~BIT(view - views));
	if (!cpu->indexes) {
		cpu->task = NULL;
		cpu->left = &cpu->spare;
		cpu->idle = &cpu->spare;
		WRITE_ONCE(cpu->thread, &cpu->spare);
	}
}

/* An IPI cannot come between the sched_switch tracepoint and the switch. */
static void start_here(void *data)
{
	static const struct lttng_source nowhere;
	struct lttng_frame *frame = lttng_enter(&nowhere);
	const struct view *view = data;
	struct lttng_thread_cpu *cpu;

	/* A CPU with no frames records nothing. */
	if (!frame)
		return;
	cpu = frame->threads;
	if (!cpu->indexes) {
		cpu->thread = lttng_thread_adopt(frame, current);
		cpu->task = current;
	}
	set_view(cpu, view, lttng_counter_read(&frame->counters[view->slot], frame));
	lttng_leave(frame);
}

static void stop_here(void *view)
{
	clear_view(raw_cpu_ptr(thread_cpus), view);
}

static void follow_everywhere(struct view *view, bool follow)
{
	unsigned int id;

	cpus_read_lock();
	on_each_cpu(follow ? start_here : stop_here, view, true);
	for_each_possible_cpu(id) {
		if (cpu_online(id))
			continue;
		if (follow)
			set_view(lttng_threads_of(id), view,
				 lttng_counter_last(&lttng_counters_of(id)[view->slot]));
		else
			clear_view(lttng_threads_of(id), view);
	}
	cpus_read_unlock();
}

static int hold_hook(struct lttng_source *hook, const char *what)
{
	if (!hook)
		return lttng_refuse(-ENOSYS, "this kernel does not let us follow %s", what);
	return lttng_source_hold(hook);
}

static int start_threads(void)
{
	int ret = lttng_thread_table_create();

	if (ret)
		return ret;
	ret = lttng_thread_table_fill() ?: hold_hook(lttng_switch_hook, "context switches");
	if (ret)
		lttng_thread_table_destroy();
	return ret;
}

static int start_view(struct view *view, unsigned int slot)
{
	const struct lttng_spec *spec = lttng_counter_spec(slot);
	int ret = nr_views ? 0 : start_threads();

	if (ret)
		return ret;
	nr_views++;
	view->slot = slot;
	view->lag = spec->type == PERF_TYPE_SOFTWARE &&
		    spec->config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES &&
		    !(spec->flags & TALLYTRACE_ABI_USER_ONLY);
	follow_everywhere(view, true);
	return 0;
}

static void stop_view(struct view *view)
{
	follow_everywhere(view, false);
	/* Our IPI may have interrupted the probe of a system call. */
	synchronize_rcu();
	if (--nr_views) {
		lttng_thread_table_forget(view - views, true);
	} else {
		lttng_source_release(lttng_switch_hook);
		lttng_thread_table_destroy();
	}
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

int lttng_thread_view_get(unsigned int slot, bool calls)
{
	struct view *view = find_view(slot);
	int ret;

	lockdep_assert_held(&lttng_lock);
	if (!view)
		return lttng_refuse(-ENOSPC, "%d counters have a thread or call view, the limit",
				    LTTNG_MAX_THREAD_COUNTERS);
	ret = calls ? hold_hook(lttng_call_hook, "system calls") : 0;
	if (ret)
		return ret;
	ret = view->users ? 0 : start_view(view, slot);
	if (ret) {
		if (calls)
			lttng_source_release(lttng_call_hook);
		return ret;
	}
	view->users++;
	if (calls && !view->call_users++)
		WRITE_ONCE(lttng_call_indexes, lttng_call_indexes | BIT(view - views));
	return view - views;
}

void lttng_thread_view_put(unsigned int index, bool calls)
{
	struct view *view = &views[index];

	lockdep_assert_held(&lttng_lock);
	if (calls) {
		if (!--view->call_users) {
			WRITE_ONCE(lttng_call_indexes, lttng_call_indexes & ~BIT(index));
			/* No probe stores a start after we have forgotten them. */
			synchronize_rcu();
			lttng_thread_table_forget(index, false);
		}
		lttng_source_release(lttng_call_hook);
	}
	if (!--view->users)
		stop_view(view);
}

void lttng_threads_show(struct seq_file *file)
{
	unsigned long stateless = 0;
	unsigned int cpu;

	lockdep_assert_held(&lttng_lock);
	for_each_possible_cpu(cpu)
		stateless += READ_ONCE(lttng_threads_of(cpu)->stateless_slices);
	seq_printf(file, "threads: counters=%u entries=%lu stateless_slices=%lu\n", nr_views,
		   lttng_thread_table_size(), stateless);
}

/* No tracepoint fires for a CPU's last switch, to its idle task, so we make it here. */
static int cpu_died(unsigned int id)
{
	struct lttng_thread_cpu *cpu = lttng_threads_of(id);

	for_each_index(i, cpu->indexes) {
		u64 now = lttng_counter_last(&lttng_counters_of(id)[cpu->slots[i]]);

		cpu->thread->totals[i] = now + cpu->thread->offsets[i];
		cpu->spare.totals[i] = 0;
		cpu->spare.shown[i] = 0;
		cpu->idle->offsets[i] = cpu->idle->totals[i] - now;
	}
	cpu->task = cpu->idle->task;
	cpu->thread = cpu->idle;
	cpu->left = cpu->idle;
	return 0;
}

int __init lttng_threads_init(void)
{
	unsigned int id;
	int ret;

	thread_cpus = alloc_percpu(struct lttng_thread_cpu);
	if (!thread_cpus)
		return -ENOMEM;
	for_each_possible_cpu(id) {
		struct lttng_thread_cpu *cpu = lttng_threads_of(id);

		cpu->thread = &cpu->spare;
		cpu->left = &cpu->spare;
		cpu->idle = &cpu->spare;
	}
	ret = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "tallytrace/threads:dead", NULL,
					cpu_died);
	if (ret < 0)
		free_percpu(thread_cpus);
	hotplug_state = ret;
	return min(ret, 0);
}

void lttng_threads_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	free_percpu(thread_cpus);
}

// SPDX-License-Identifier: GPL-2.0-only
/* Tracks which thread runs on each CPU while any hook is in use, and calls the hooks. */
/* checkpatch: ignore COMPLEX_MACRO: a loop cannot be put in parentheses */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>

#include "base/part.h"
#include "base/refusal.h"
#include "counter/hook.h"

#define MAX_HOOKS 8

#define for_each_hook(hook, set)                                 \
	for (unsigned long rest = (set) & ~LTTNG_HOOKS_TRACKING; \
	     rest && (hook = hooks[__ffs(rest)]); rest &= rest - 1)

struct lttng_source *lttng_switch_source, *lttng_call_source;
unsigned long lttng_call_hooks __read_mostly;

/* By number. They start from 1, since bit 0 of a set is LTTNG_HOOKS_TRACKING. */
static const struct lttng_hook *hooks[1 + MAX_HOOKS] __read_mostly;
static unsigned int nr_hooks, room_taken;
static unsigned int nr_in_use, nr_table_users;
static unsigned long switch_hooks; /* as every CPU has them */
static struct lttng_thread_cpu __percpu *thread_cpus __read_mostly;
static enum cpuhp_state hotplug_state;

struct lttng_thread_cpu *lttng_threads_of(unsigned int cpu)
{
	return per_cpu_ptr(thread_cpus, cpu);
}

/* Returns the entry for a task that the table lacks, or that follows one which got the spare. */
static struct lttng_thread *adopt(struct lttng_frame *frame, const struct task_struct *task)
{
	struct lttng_thread_cpu *cpu = frame->counting.threads;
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
	return &cpu->spare;
}

static void retire(struct lttng_frame *frame, struct lttng_thread *thread)
{
	if (lttng_thread_is_spare(thread))
		return;
	lttng_allow_self_events(frame, true);
	lttng_thread_table_retire(thread);
	lttng_allow_self_events(frame, false);
}

void lttng_hooks_after_switch(struct lttng_frame *frame)
{
	const struct lttng_thread_cpu *cpu = frame->counting.threads;
	const struct lttng_hook *hook;

	if (!READ_ONCE(frame->stale))
		return;
	for_each_hook(hook, frame->cpu->switch_hooks)
		if (hook->on_interrupted_switch)
			hook->on_interrupted_switch(frame, cpu->left);
}

void lttng_run_switch_hooks(struct lttng_frame *frame, const struct task_struct *next, bool last)
{
	struct lttng_thread_cpu *cpu = frame->counting.threads;
	struct lttng_thread *coming = lttng_thread_table_find(next);
	const struct lttng_hook *hook;

	lockdep_assert_irqs_disabled();
	if (!coming || lttng_gap_is_open(&cpu->gaps))
		coming = adopt(frame, next);
	for_each_hook(hook, frame->cpu->switch_hooks)
		hook->on_switch(frame, cpu->thread, coming);
	lttng_track_switch(cpu, next, coming);
	lttng_hooks_after_switch(frame);
	if (last)
		retire(frame, cpu->left);
}

void lttng_run_call_entry_hooks(struct lttng_frame *frame)
{
	const struct lttng_hook *hook;

	for_each_hook(hook, READ_ONCE(lttng_call_hooks))
		hook->on_call_entry(frame, frame->counting.threads->thread);
}

void lttng_run_call_exit_hooks(void)
{
	const struct lttng_hook *hook;

	/* Only what is read with preemption off is safe from a hook that is being stopped. */
	preempt_disable_notrace();
	for_each_hook(hook, READ_ONCE(lttng_call_hooks))
		hook->on_call_exit(raw_cpu_ptr(thread_cpus)->thread);
	preempt_enable_notrace();
}

int __init lttng_hook_register(struct lttng_hook *hook)
{
	if (nr_hooks == MAX_HOOKS || hook->room_size > LTTNG_THREAD_ROOMS - room_taken)
		return lttng_refuse(-ENOSPC, "there is no room for another hook");
	hook->number = ++nr_hooks;
	hook->room_offset = room_taken;
	room_taken += ALIGN(hook->room_size, sizeof(u64));
	hooks[hook->number] = hook;
	return 0;
}

static void set_switch_hooks(unsigned int id)
{
	struct lttng_thread_cpu *cpu = lttng_threads_of(id);

	WRITE_ONCE(per_cpu(lttng_cpu.switch_hooks, id), switch_hooks);
	if (switch_hooks)
		return;
	cpu->task = NULL;
	cpu->left = &cpu->spare;
	WRITE_ONCE(cpu->thread, &cpu->spare);
}

/* This IPI cannot come between the sched_switch tracepoint and the switch, so @current is right. */
static void set_switch_hooks_here(void *unused)
{
	static const struct lttng_source nowhere;
	struct lttng_frame *frame = lttng_take_frame(&nowhere);
	struct lttng_thread_cpu *cpu = raw_cpu_ptr(thread_cpus);

	/* A CPU that has no frames runs no probes. */
	if (frame && !frame->cpu->switch_hooks) {
		cpu->thread = adopt(frame, current);
		cpu->task = current;
	}
	set_switch_hooks(smp_processor_id());
	if (frame)
		lttng_leave(frame);
}

static void change_switch_hooks(unsigned long set)
{
	unsigned int cpu;

	if (set == switch_hooks)
		return;
	switch_hooks = set;
	cpus_read_lock();
	on_each_cpu(set_switch_hooks_here, NULL, true);
	for_each_possible_cpu(cpu)
		if (!cpu_online(cpu))
			set_switch_hooks(cpu);
	cpus_read_unlock();
}

static int hold(struct lttng_source *source, const char *what)
{
	if (!source)
		return lttng_refuse(-ENOSYS, "this kernel does not let us follow %s", what);
	return lttng_source_hold(source);
}

/* No hook is in use, and no CPU points into the thread table afterwards. */
static void forget_threads(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		lttng_threads_of(cpu)->idle = &lttng_threads_of(cpu)->spare;
		set_switch_hooks(cpu);
	}
}

int lttng_threads_get(void)
{
	int ret = nr_table_users ? 0 : lttng_thread_table_create();

	lockdep_assert_held(&lttng_lock);
	if (ret)
		return ret;
	ret = nr_table_users++ ? 0 : lttng_thread_table_fill();
	if (ret)
		lttng_threads_put();
	return ret;
}

void lttng_threads_put(void)
{
	lockdep_assert_held(&lttng_lock);
	if (--nr_table_users)
		return;
	cpus_read_lock();
	forget_threads();
	cpus_read_unlock();
	lttng_thread_table_destroy();
}

static int start_tracking(void)
{
	int ret = lttng_threads_get();

	if (ret)
		return ret;
	ret = hold(lttng_switch_source, "context switches");
	if (ret)
		lttng_threads_put();
	return ret;
}

static int start(const struct lttng_hook *hook)
{
	int ret = hook->on_call_entry ? hold(lttng_call_source, "system calls") : 0;

	if (ret)
		return ret;
	ret = nr_in_use ? 0 : start_tracking();
	if (ret) {
		if (hook->on_call_entry)
			lttng_source_release(lttng_call_source);
		return ret;
	}
	nr_in_use++;
	change_switch_hooks(switch_hooks | LTTNG_HOOKS_TRACKING |
			    (hook->on_switch ? BIT(hook->number) : 0));
	/* This comes last, because these hooks are given the entry that tracking has found. */
	if (hook->on_call_entry)
		WRITE_ONCE(lttng_call_hooks, lttng_call_hooks | BIT(hook->number));
	return 0;
}

static void stop(const struct lttng_hook *hook)
{
	WRITE_ONCE(lttng_call_hooks, lttng_call_hooks & ~BIT(hook->number));
	change_switch_hooks(--nr_in_use ? switch_hooks & ~BIT(hook->number) : 0);
	/* The IPI may have interrupted a probe that still uses the hook, or an entry. */
	synchronize_rcu();
	if (hook->on_call_entry)
		lttng_source_release(lttng_call_source);
	if (nr_in_use)
		return;
	lttng_source_release(lttng_switch_source);
	lttng_threads_put();
}

int lttng_hook_get(struct lttng_hook *hook)
{
	int ret = hook->users ? 0 : start(hook);

	lockdep_assert_held(&lttng_lock);
	if (!ret)
		hook->users++;
	return ret;
}

void lttng_hook_put(struct lttng_hook *hook)
{
	lockdep_assert_held(&lttng_lock);
	if (!--hook->users)
		stop(hook);
}

unsigned long lttng_stateless_slices(void)
{
	unsigned long count = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		count += READ_ONCE(lttng_threads_of(cpu)->stateless_slices);
	return count;
}

static int cpu_died(unsigned int id)
{
	struct lttng_thread_cpu *cpu = lttng_threads_of(id);
	const struct lttng_hook *hook;

	for_each_hook(hook, per_cpu(lttng_cpu.switch_hooks, id))
		if (hook->on_cpu_dead)
			hook->on_cpu_dead(id, cpu->thread, cpu->idle);
	cpu->task = cpu->idle->task;
	cpu->thread = cpu->idle;
	cpu->left = cpu->idle;
	return 0;
}

static int __init hooks_init(void)
{
	unsigned int cpu;
	int ret;

	thread_cpus = alloc_percpu(struct lttng_thread_cpu);
	if (!thread_cpus)
		return -ENOMEM;
	forget_threads();
	for_each_possible_cpu(cpu)
		per_cpu(lttng_cpu.counting.threads, cpu) = lttng_threads_of(cpu);
	ret = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "tallytrace/threads:dead", NULL,
					cpu_died);
	if (ret < 0)
		free_percpu(thread_cpus);
	hotplug_state = ret;
	return min(ret, 0);
}

static void hooks_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	free_percpu(thread_cpus);
}

LTTNG_PART(hooks, hooks_init, hooks_exit);

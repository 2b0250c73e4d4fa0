// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "analysis/calls.h"
#include "analysis/functions.h"
#include "analysis/instances.h"
#include "analysis/interrupts.h"
#include "analysis/spans.h"
#include "analysis/states.h"
#include "analysis/threads.h"

/* These are bits of sched_switch's prev_state. */
#define STATE_DEAD     (16 | 32) /* dead or zombie */
#define STATE_OLD_DEAD 64 /* TASK_DEAD before Linux 4.14, and since then a parked thread */
#define STATE_RAW_DEAD 128 /* TASK_DEAD since then, from a tracer that does not translate it */

/*
 * A preempted thread has none of these bits. We do not test the kernel's own bit for preemption,
 * because its place differs between releases.
 */
#define STATE_NOT_RUNNABLE 0xff

#define TYPE_KERNEL_THREAD 1
#define STOPPER		   "migration/"
#define KTHREADD	   2

static struct thread *find_thread(struct analysis *analysis, int32_t tid)
{
	return g_hash_table_lookup(analysis->thread_index, GINT_TO_POINTER(tid));
}

static struct thread *new_thread(struct analysis *analysis, int32_t tid)
{
	size_t width = analysis->width;
	struct thread *thread = g_malloc0(sizeof(*thread));

	thread->serial = analysis->threads->len;
	thread->tid = tid;
	thread->name = g_strdup(tid ? "[unknown]" : "[idle]");
	/*
	 * One allocation holds @own and the parts. Few threads are kernel workers, so that part
	 * shares an array of zeros until the thread turns out to be one.
	 */
	thread->own = g_malloc0_n(THREAD_PARTS * width, sizeof(uint64_t));
	for (size_t part = 0, used = 1; part < THREAD_PARTS; part++)
		thread->parts[part] = part == PART_WORKER ? analysis->no_counts :
							    thread->own + used++ * width;
	g_ptr_array_add(analysis->threads, thread);
	if (tid > 0)
		g_hash_table_insert(analysis->thread_index, GINT_TO_POINTER(tid), thread);
	return thread;
}

static struct thread *thread_of(struct analysis *analysis, struct cpu *cpu, int32_t tid)
{
	if (tid > 0)
		return find_thread(analysis, tid) ?: new_thread(analysis, tid);
	if (!cpu->idle)
		cpu->idle = new_thread(analysis, 0);
	return cpu->idle;
}

static void set_name(struct thread *thread, const char *name)
{
	if (thread->tid && name && strcmp(thread->name, name) != 0) {
		free(thread->name);
		thread->name = g_strdup(name);
	}
}

struct process *process_create(struct analysis *analysis, int32_t pid)
{
	struct process *process = g_malloc0(sizeof(*process) + analysis->width * sizeof(uint64_t));

	process->pid = pid;
	process->followed = side_files_follow(&analysis->side, pid) &&
			    !analysis->side.pid_namespace;
	g_ptr_array_add(analysis->processes, process);
	if (pid > 0)
		g_hash_table_insert(analysis->process_index, GINT_TO_POINTER(pid), process);
	return process;
}

static struct process *process_of(struct analysis *analysis, int32_t pid)
{
	return g_hash_table_lookup(analysis->process_index, GINT_TO_POINTER(pid)) ?:
		       process_create(analysis, pid);
}

void thread_set_process(struct analysis *analysis, struct thread *thread, int32_t pid)
{
	if (thread->process || thread->tid <= 0 || pid <= 0)
		return;
	thread->process = process_of(analysis, pid);
	if (!thread->process->main || thread->tid == pid)
		thread->process->main = thread;
}

static void switch_out(struct analysis *analysis, struct cpu *cpu, enum thread_state state)
{
	state_switch_out(analysis, cpu->current, state);
	cpu->current->cpu = NULL;
	cpu->current->left_at = analysis->now;
	cpu->current = NULL;
}

void thread_cut(struct analysis *analysis, struct thread *thread)
{
	interrupts_cut(analysis, thread, true);
	call_cut(analysis, thread);
	spans_cut(analysis, thread);
	functions_cut(analysis, &thread->functions);
}

void threads_lose(struct analysis *analysis, struct cpu *cpu)
{
	if (!cpu->current)
		return;
	thread_cut(analysis, cpu->current);
	switch_out(analysis, cpu, THREAD_UNKNOWN);
}

/* The caller goes on to change the state, since only it knows how the thread came there. */
static void put_on_cpu(struct analysis *analysis, struct cpu *cpu, struct thread *thread)
{
	if (thread->cpu && !analysis->facts.has[EVENT_SWITCH]) {
		switch_out(analysis, thread->cpu, THREAD_UNKNOWN);
	} else if (thread->cpu) {
		analysis->missed_switches++;
		threads_lose(analysis, thread->cpu);
	} else if (thread->left_at < analysis->incomplete_until) {
		thread_cut(analysis, thread);
	}
	thread->cpu = cpu;
	cpu->current = thread;
}

/* The thread has been on @cpu from @time on, with no sched_switch for that. */
static void appear(struct analysis *analysis, struct cpu *cpu, struct thread *thread, uint64_t time)
{
	put_on_cpu(analysis, cpu, thread);
	state_appear(analysis, thread, time);
}

static void adopt_instances(struct instance *innermost, struct thread *thread, size_t rebased)
{
	for (struct instance *instance = innermost; instance; instance = instance->outer) {
		instance->thread = thread;
		memcpy(instance->waits, thread->waits, sizeof(instance->waits));
		counts_add(instance->counts, thread->own, rebased);
	}
}

static void move_instances(struct instance **to, struct instance **from, struct thread *thread,
			   size_t rebased)
{
	*to = g_steal_pointer(from);
	adopt_instances(*to, thread, rebased);
}

/*
 * A placeholder takes a CPU's counts until an event shows which thread runs there. It has turned
 * out to be @thread, which takes over its counts and its open instances.
 */
static void identify(struct analysis *analysis, struct cpu *cpu, struct thread *thread)
{
	struct thread *placeholder = cpu->current;
	uint64_t since = placeholder->state_since;
	size_t width = analysis->width;

	switch_out(analysis, cpu, THREAD_UNKNOWN);
	appear(analysis, cpu, thread, since);
	thread_cut(analysis, thread);
	move_instances(&thread->call, &placeholder->call, thread, width);
	move_instances(&thread->span, &placeholder->span, thread, width);
	move_instances(&thread->interrupt, &placeholder->interrupt, thread, 0);
	for (struct instance *at = thread->interrupt; at; at = at->outer)
		adopt_instances(at->functions.innermost, thread, 0);
	thread->functions = placeholder->functions;
	placeholder->functions.innermost = NULL;
	adopt_instances(thread->functions.innermost, thread, width);
	thread->left_out_at = placeholder->left_out_at;
	thread->spans = placeholder->spans;
	thread->interrupts = placeholder->interrupts;
	thread->in_user = placeholder->in_user;
	thread->has_call_events |= placeholder->has_call_events;
	thread->calls += placeholder->calls;
	thread->lacked |= placeholder->lacked;
	thread->cut_at = placeholder->cut_at;
	thread->marked = placeholder->marked;
	thread->unassigned_id = placeholder->unassigned_id;
	thread->unassigned_at = placeholder->unassigned_at;
	counts_add(thread->own, placeholder->own, width);
	free(thread->invalid_at);
	thread->invalid_at = placeholder->invalid_at;
	placeholder->invalid_at = NULL;
	for (size_t part = 0; part < THREAD_PARTS; part++)
		counts_add(thread->parts[part], placeholder->parts[part], width);
	placeholder->same_as = thread;
}

/*
 * When a thread other than the leader calls exec, the two swap tids before any event says so.
 * Returns true if that explains why @thread now appears as @tid.
 */
static bool swapped_by_exec(struct analysis *analysis, struct thread *thread, int32_t tid,
			    const struct event *event)
{
	bool in_exec = (event->kind == EVENT_EXEC &&
			event_number(event, EXEC_OLD_TID) == thread->tid) ||
		       (thread->call && strstr(thread->call->group->name, "execve"));

	if (!thread->tid || tid <= 0 || (!in_exec && !thread->exiting) ||
	    (in_exec && thread->process && thread->process->pid != tid))
		return false;
	if (!in_exec) {
		const struct thread *other = find_thread(analysis, tid);

		/* This is the old leader, which exits under the other thread's tid. */
		return thread->process && thread->process->pid == thread->tid &&
		       (!other || other->process == thread->process);
	}
	if (find_thread(analysis, thread->tid) == thread)
		g_hash_table_remove(analysis->thread_index, GINT_TO_POINTER(thread->tid));
	thread->tid = tid;
	g_hash_table_insert(analysis->thread_index, GINT_TO_POINTER(tid), thread);
	if (thread->process)
		thread->process->main = thread;
	return true;
}

/*
 * Returns the tid that the event proves to be running. Other kinds of event can come between
 * sched_switch and the switch itself, so their tid may still be the previous thread's.
 */
static int32_t running_tid(const struct event *event)
{
	if (event->kind == EVENT_SWITCH)
		return (int32_t)event_number(event, SWITCH_PREV_TID);
	if (event->kind == EVENT_EXEC)
		return (int32_t)event_number(event, EXEC_TID);
	return event->kind >= EVENT_CALL_ENTRY ? event_tid(event) : NO_TID;
}

/*
 * A CPU goes offline in its stopper thread and comes back in its idle task, with no event for that
 * switch. The signs are another thread, a counter that has stopped, or the stopper's own waking.
 */
static bool has_been_offline(const struct analysis *analysis, const struct thread *thread,
			     int32_t tid, const struct event *event)
{
	if (tid == thread->tid || !g_str_has_prefix(thread->name, STOPPER))
		return false;
	return tid >= 0 || analysis->step.missing ||
	       (event->kind == EVENT_WAKEUP && event_number(event, WAKEUP_TID) == thread->tid);
}

bool threads_observe(struct analysis *analysis, struct cpu *cpu, const struct event *event)
{
	struct thread *thread = cpu->current;
	int32_t tid = running_tid(event);
	bool known = thread;

	if (thread && has_been_offline(analysis, thread, tid, event)) {
		threads_lose(analysis, cpu);
		thread = NULL;
		known = false;
	}
	if (tid < 0) {
		if (!thread)
			appear(analysis, cpu, new_thread(analysis, NO_TID), analysis->now);
		return known;
	}
	if (thread && thread->tid == NO_TID) {
		identify(analysis, cpu, thread_of(analysis, cpu, tid));
	} else if (!thread ||
		   (thread->tid != tid && !swapped_by_exec(analysis, thread, tid, event))) {
		known = false;
		if (thread && analysis->facts.has[EVENT_SWITCH]) {
			analysis->missed_switches++;
			threads_lose(analysis, cpu);
		} else if (thread) {
			switch_out(analysis, cpu, THREAD_UNKNOWN);
		}
		thread = thread_of(analysis, cpu, tid);
		/*
		 * It came onto the CPU with no switch event, so others of its events may be missing
		 * too.
		 */
		if (analysis->facts.has[EVENT_SWITCH] && !thread->cpu)
			thread_cut(analysis, thread);
		appear(analysis, cpu, thread, analysis->now);
	} else if (thread->process && event->kind != EVENT_EXEC) {
		return true;
	}
	set_name(cpu->current, event_procname(event));
	thread_set_process(analysis, cpu->current,
			   event->kind == EVENT_EXEC ? tid : event_pid(event));
	return known;
}

static bool dies(const struct analysis *analysis, const struct thread *thread, int64_t state)
{
	if (analysis->facts.kernel_version < LINUX_VERSION(4, 14))
		return state & (STATE_DEAD | STATE_OLD_DEAD);
	return (state & STATE_DEAD) ||
	       (state == STATE_RAW_DEAD &&
		(thread->exiting || (thread->call && never_returns(thread->call))));
}

/* Tells whether the thread that a sched_switch takes off its CPU could have gone on running. */
static bool switch_is_preemption(const struct event *event)
{
	return !(event_number(event, SWITCH_PREV_STATE) & STATE_NOT_RUNNABLE);
}

void threads_wake(struct analysis *analysis, const struct event *event)
{
	int32_t tid = (int32_t)event_number(event, WAKEUP_TID);

	if (tid > 0)
		state_wake(analysis, thread_of(analysis, NULL, tid));
}

void threads_migrate(struct analysis *analysis, const struct event *event)
{
	struct thread *thread = find_thread(analysis, (int32_t)event_number(event, MIGRATE_TID));

	if (thread)
		state_migrate(analysis, thread);
}

void threads_switch(struct analysis *analysis, struct cpu *cpu, const struct event *event)
{
	const char *name = event_text(event, SWITCH_NEXT_NAME);
	int32_t tid = (int32_t)event_number(event, SWITCH_NEXT_TID);
	struct thread *thread = cpu->current;
	enum thread_state state = thread->tid && switch_is_preemption(event) ? THREAD_PREEMPTED :
									       THREAD_BLOCKED;

	set_name(thread, event_text(event, SWITCH_PREV_NAME));
	/* A real-time kernel may preempt a softirq, but none preempts a hard interrupt. */
	interrupts_cut(analysis, thread, false);
	if (dies(analysis, thread, event_number(event, SWITCH_PREV_STATE))) {
		thread->dead = true;
		state = THREAD_DEAD;
		call_die(analysis, thread);
		thread_cut(analysis, thread);
	}
	switch_out(analysis, cpu, state);

	/*
	 * A dead thread can run once more as a zombie. So without a fork event, only another name
	 * shows that its tid has been reused.
	 */
	thread = thread_of(analysis, cpu, tid);
	if (thread->dead && tid > 0 && strcmp(thread->name, name) != 0)
		thread = new_thread(analysis, tid);
	set_name(thread, name);
	put_on_cpu(analysis, cpu, thread);
	state_switch_in(analysis, thread);
}

static void learn_fork(struct analysis *analysis, const struct event *event)
{
	int32_t parent_pid = (int32_t)event_number(event, FORK_PARENT_PID);
	int32_t parent_tid = (int32_t)event_number(event, FORK_PARENT_TID);
	int32_t pid = (int32_t)event_number(event, FORK_CHILD_PID);
	int32_t tid = (int32_t)event_number(event, FORK_CHILD_TID);
	struct thread *child;

	/* The oldest releases of LTTng give no pids here, which are then 0. */
	if (tid <= 0 || parent_tid <= 0)
		return;
	thread_set_process(analysis, thread_of(analysis, NULL, parent_tid), parent_pid);
	if (pid == tid && parent_pid > 0)
		process_create(analysis, pid)->followed |=
			process_of(analysis, parent_pid)->followed;
	child = new_thread(analysis, tid);
	child->forked = true;
	child->kernel = parent_pid == KTHREADD;
	set_name(child, event_text(event, FORK_CHILD_NAME));
	thread_set_process(analysis, child, pid);
	child->forked_at = analysis->now;
	child->state_since = analysis->now;
	if (event->counted && analysis->step.thread)
		state_fork(analysis, child);
}

static void learn_state(struct analysis *analysis, const struct event *event)
{
	int32_t tid = (int32_t)event_number(event, STATE_TID);
	struct thread *thread;

	if (tid <= 0)
		return;
	thread = thread_of(analysis, NULL, tid);
	thread->kernel = event_number(event, STATE_TYPE) == TYPE_KERNEL_THREAD;
	set_name(thread, event_text(event, STATE_NAME));
	thread_set_process(analysis, thread, (int32_t)event_number(event, STATE_PID));
}

void threads_learn(struct analysis *analysis, const struct event *event)
{
	/* A fork that two channels hold must not make two threads. */
	if (event->kind == EVENT_FORK && (event->counted || !analysis->facts.has[EVENT_FORK]))
		learn_fork(analysis, event);
	else if (event->kind == EVENT_STATE)
		learn_state(analysis, event);
}

static void destroy_thread(void *item)
{
	struct thread *thread = item;

	free(thread->name);
	free(thread->own);
	free(thread->invalid_at);
	instances_clear(thread);
	free(thread);
}

void threads_init(struct analysis *analysis)
{
	analysis->threads = g_ptr_array_new_with_free_func(destroy_thread);
	analysis->processes = g_ptr_array_new_with_free_func(free);
	analysis->thread_index = g_hash_table_new(NULL, NULL);
	analysis->process_index = g_hash_table_new(NULL, NULL);
}

void threads_clear(struct analysis *analysis)
{
	g_hash_table_unref(analysis->thread_index);
	g_hash_table_unref(analysis->process_index);
	g_ptr_array_unref(analysis->threads);
	g_ptr_array_unref(analysis->processes);
}

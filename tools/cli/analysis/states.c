// SPDX-License-Identifier: MIT
#include <string.h>

#include <glib.h>

#include "analysis/pass.h"
#include "analysis/states.h"
#include "analysis/wakeups.h"

enum thread_state thread_known_state(const struct analysis *analysis, const struct thread *thread)
{
	/* A loss on its own CPU ends THREAD_RUNNING at once, but a waiting thread may run anywhere. */
	bool may_have_run = thread->state != THREAD_RUNNING && thread->state != THREAD_DEAD &&
			    thread->state_since < analysis->incomplete_until;

	return may_have_run || !analysis->facts.has[EVENT_SWITCH] ? THREAD_UNKNOWN : thread->state;
}

static uint64_t state_since(const struct analysis *analysis, const struct thread *thread)
{
	return MAX(thread->state_since, analysis->begin);
}

void add_wait(uint64_t waits[WAITS], enum thread_state state, enum wake_cause cause, uint64_t time)
{
	if (state == THREAD_BLOCKED)
		waits[cause] += time;
	else if (state != THREAD_RUNNING)
		waits[state_is_runnable(state) ? WAIT_RUNNABLE : WAIT_UNKNOWN] += time;
}

void thread_waits_until(const struct analysis *analysis, const struct thread *thread, uint64_t time,
			uint64_t waits[WAITS])
{
	uint64_t since = state_since(analysis, thread);

	memcpy(waits, thread->waits, sizeof(thread->waits));
	if (time > since)
		add_wait(waits, thread_known_state(analysis, thread), CAUSE_UNKNOWN, time - since);
}

/* Returns a change that the present event causes. The caller may amend it before commit(). */
static struct state_change change_to(const struct analysis *analysis, const struct thread *thread,
				     enum thread_state state)
{
	return (struct state_change){ .thread = thread,
				      .from = thread_known_state(analysis, thread),
				      .to = state,
				      .since = state_since(analysis, thread),
				      .time = analysis->now,
				      .cause = CAUSE_UNKNOWN,
				      .step = &analysis->step };
}

static void commit(struct analysis *analysis, struct thread *thread, struct state_change *change)
{
	change->time = MAX(change->time, change->since);
	add_wait(thread->waits, change->from, change->cause, change->time - change->since);
	thread->state = change->to;
	thread->state_since = change->time;
	passes_on_state_change(analysis, change);
}

/*
 * The kernel traces a waking before it waits for the sleeper to leave its CPU. Such a thread is
 * switched out as blocked, and is runnable from that moment, with no further sched_waking.
 */
static void wake_early(struct analysis *analysis, struct thread *thread)
{
	struct state_change change = change_to(analysis, thread, THREAD_WOKEN);

	change.time = change.since;
	commit(analysis, thread, &change);
}

void state_switch_in(struct analysis *analysis, struct thread *thread)
{
	struct state_change change;

	if (thread->state == THREAD_BLOCKED && thread->woken_early)
		wake_early(analysis, thread);
	change = change_to(analysis, thread, THREAD_RUNNING);
	if (state_is_runnable(change.from))
		change.cpu = change.from == THREAD_PREEMPTED ? thread->queue : thread->cpu;
	thread->woken_early = false;
	commit(analysis, thread, &change);
}

void state_appear(struct analysis *analysis, struct thread *thread, uint64_t time)
{
	struct state_change change = change_to(analysis, thread, THREAD_RUNNING);

	change.from = THREAD_UNKNOWN;
	change.time = time;
	thread->woken_early = false;
	commit(analysis, thread, &change);
}

void state_switch_out(struct analysis *analysis, struct thread *thread, enum thread_state state)
{
	struct state_change change = change_to(analysis, thread, state);

	change.cpu = thread->cpu;
	thread->queue = thread->cpu;
	if (state == THREAD_UNKNOWN) {
		change.time = thread->cpu->observed_at;
		change.step = NULL;
	}
	commit(analysis, thread, &change);
}

void state_wake(struct analysis *analysis, struct thread *thread)
{
	struct state_change change = change_to(analysis, thread, THREAD_WOKEN);
	bool is_waking = event_is_waking(analysis->step.event);

	/* A trace may have both sched_waking and sched_wakeup, and then the first one counts. */
	if (thread->state == THREAD_RUNNING) {
		thread->woken_early = is_waking;
	} else if (thread->state == THREAD_BLOCKED && thread->woken_early && !is_waking) {
		wake_early(analysis, thread);
	} else if (thread->state == THREAD_BLOCKED || thread->state == THREAD_UNKNOWN) {
		wakeup_find_cause(analysis, &change);
		commit(analysis, thread, &change);
		analysis->step.cpu->woken = thread;
		analysis->step.cpu->woken_at = analysis->step.cpu->steps;
	}
}

static const struct cpu *find_cpu(const struct analysis *analysis, int64_t number)
{
	return (uint64_t)number < analysis->cpus->len ? analysis->cpus->pdata[number] : NULL;
}

void state_migrate(struct analysis *analysis, struct thread *thread)
{
	const struct event *event = analysis->step.event;
	const struct cpu *here = analysis->step.cpu;
	struct state_change change;

	if (thread->state == THREAD_BLOCKED && thread->woken_early)
		wake_early(analysis, thread);
	/* The migration that directly follows a waking only chooses the thread's first queue. */
	if (!state_is_runnable(thread->state) ||
	    (here->woken == thread && here->woken_at + 1 == here->steps))
		return;
	change = change_to(analysis, thread, thread->state);
	change.cpu = find_cpu(analysis, event_number(event, MIGRATE_FROM));
	thread->queue = find_cpu(analysis, event_number(event, MIGRATE_TO));
	commit(analysis, thread, &change);
}

void state_fork(struct analysis *analysis, struct thread *child)
{
	struct state_change change = change_to(analysis, child, THREAD_WOKEN);

	change.cause = CAUSE_THREAD;
	change.waker = analysis->step.thread;
	commit(analysis, child, &change);
}

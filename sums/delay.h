/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Run-queue delay, by its cause. Each CPU has a clock for each cgroup that runs only while that
 * cgroup does, one that runs while the cgroup is throttled, and one that runs while any thread does.
 * A thread notes them when it starts to wait. How far each has gone when the thread gets the CPU
 * splits the wait, at the same cost however many threads ran in between.
 *
 * A CPU's clocks change under the lock of its run queue, which the scheduler holds at our probes.
 */
#ifndef TALLYTRACE_SUMS_DELAY_H
#define TALLYTRACE_SUMS_DELAY_H

#include "base/cgroup.h"
#include "compat/quota.h"
#include "sums/clock.h"
#include "sums/running.h"

#define LTTNG_CGROUP_CLOCK_BITS 12
/*
 * A cgroup has one of this many places in a row. It takes that which was used longest ago. With
 * fewer, some of 2,000 cgroups would keep taking each other's.
 */
#define LTTNG_CGROUP_CLOCK_PLACES 16

struct lttng_cgroup_clock {
	const struct cgroup *cgroup; /* only compared, since it may have been freed */
	u64 ran;
	u64 used_at;
	/* The queue's @throttles when neither it nor any above it was last found to have had one. */
	unsigned long free_at;
	/* How long it was throttled, and how much of that the CPU was busy, in throttles that ended. */
	u64 throttled, throttled_busy;
	/* The time and the queue's @busy when the present throttle began; 0 if there is none. */
	u64 throttled_at, busy_at;
};

struct lttng_run_queue {
	struct lttng_cgroup_clock *running; /* NULL while the CPU is idle */
	u64 since; /* the last switch, up to which the clocks have run */
	u64 busy;
	u32 number; /* 1 more than the CPU */
	unsigned long throttles; /* how many have begun, of any cgroup */
	struct lttng_cgroup_clock
		clocks[(1 << LTTNG_CGROUP_CLOCK_BITS) + LTTNG_CGROUP_CLOCK_PLACES - 1];
};

/* The parts of one wait, in nanoseconds. */
struct lttng_delay {
	u64 own, other, throttled;
};

/* These may sleep. Between them every CPU has a queue. */
int lttng_delay_start(void);
void lttng_delay_stop(void);

/* With interrupts off, when @cpu->thread has changed, or its cgroup, with no switch that we saw. */
void lttng_delay_restart(struct lttng_running *cpu, const struct task_struct *task);
/* Probes. */
void lttng_delay_on_wakeup(void *unused, struct task_struct *task);
void lttng_delay_on_new(void *unused, struct task_struct *task);
void lttng_delay_on_migrate(void *unused, struct task_struct *task, int destination);

static __always_inline void lttng_wait_forget(struct lttng_wait *wait)
{
	wait->plain = NULL;
	wait->cgroup = 0;
	wait->queue = 0;
}

/* A task that is preempted on its way to sleep stays on the run queue. */
static __always_inline bool lttng_stays_runnable(const struct task_struct *task, bool preempt)
{
	return task_is_running(task) || preempt;
}

/* @leaving is the wait of @prev, which begins if that is @runnable. Returns the one that ends. */
struct lttng_delay lttng_delay_on_switch(struct lttng_run_queue *queue, struct lttng_wait *leaving,
					 const struct task_struct *prev, bool runnable,
					 struct lttng_wait *coming, const struct task_struct *next,
					 u64 now);

/*
 * The same with no call, from one thread to another when no quota has had a part. Returns false,
 * having done nothing, in any other case. @cgroup is that of the coming thread.
 */
static __always_inline bool lttng_delay_on_switch_quickly(const struct lttng_running *cpu,
							  const struct task_struct *prev,
							  bool preempt, struct lttng_wait *coming,
							  const struct cgroup *cgroup, u64 now,
							  struct lttng_delay *delay)
{
	struct lttng_run_queue *queue = cpu->queue;
	struct lttng_cgroup_clock *from = queue->running, *to = coming->plain;
	u64 slice, busy, ran, own, whole;
	struct lttng_wait *leaving;

	if (unlikely(!from || !to || to->cgroup != cgroup || from->free_at != queue->throttles ||
		     to->free_at != queue->throttles || compat_is_throttled(prev)))
		return false;
	slice = now - queue->since;
	busy = queue->busy + slice;
	ran = from->ran + slice;
	own = (to == from ? ran : to->ran) - coming->clocks.own;
	whole = busy - coming->clocks.busy;
	/* The compiler would otherwise keep the terms of both, and run out of registers. */
	OPTIMIZER_HIDE_VAR(own);
	OPTIMIZER_HIDE_VAR(whole);
	/* Another CPU's clock may have been ahead, or the cgroup's may have started anew. */
	if (unlikely(own > whole || (s64)whole < 0))
		return false;
	from->ran = ran;
	to->used_at = now;
	queue->running = to;
	queue->since = now;
	queue->busy = busy;
	lttng_wait_forget(coming);
	leaving = &cpu->thread->wait;
	if (lttng_stays_runnable(prev, preempt)) {
		leaving->since = now;
		leaving->clocks.own = ran;
		leaving->clocks.busy = busy;
		leaving->clocks.throttled = 0;
		leaving->plain = from;
		leaving->cgroup = (unsigned long)from->cgroup;
		leaving->queue = queue->number;
	} else {
		lttng_wait_forget(leaving);
	}
	*delay = (struct lttng_delay){ .own = own, .other = whole - own };
	return true;
}

#endif

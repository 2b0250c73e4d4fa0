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
/* A cgroup has one of this many places in a row. It takes that which was used longest ago. */
#define LTTNG_CGROUP_CLOCK_PLACES 4

struct lttng_cgroup_clock {
	const struct cgroup *cgroup; /* only compared, since it may have been freed */
	u64 ran;
	u64 used_at;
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
	bool has_throttled; /* ever; until then no cgroup's ancestors need a look */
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

/* The rare parts of the functions below. */
struct lttng_cgroup_clock *lttng_cgroup_clock_get(struct lttng_run_queue *queue,
						  const struct cgroup *cgroup);
void lttng_wait_begin(struct lttng_run_queue *queue, struct lttng_wait *wait,
		      const struct task_struct *task, u64 now);
void lttng_wait_end(struct lttng_run_queue *queue, struct lttng_wait *wait,
		    const struct task_struct *task, struct lttng_delay *delay);
void lttng_throttle_begin(struct lttng_run_queue *queue, const struct cgroup *cgroup, u64 now);

static __always_inline struct lttng_cgroup_clock *lttng_first_place(struct lttng_run_queue *queue,
								    const struct cgroup *cgroup)
{
	return &queue->clocks[hash_ptr(cgroup, LTTNG_CGROUP_CLOCK_BITS)];
}

static __always_inline void lttng_run_queue_advance(struct lttng_run_queue *queue, u64 now)
{
	if (queue->running) {
		queue->running->ran += now - queue->since;
		queue->busy += now - queue->since;
	}
	queue->since = now;
}

/* The first half of a switch. A task that is still @runnable starts to wait. */
static __always_inline void lttng_delay_on_leave(struct lttng_run_queue *queue,
						 struct lttng_wait *wait,
						 const struct task_struct *task, bool runnable,
						 u64 now)
{
	struct lttng_cgroup_clock *clock = queue->running;
	struct cgroup *throttled;

	lttng_run_queue_advance(queue, now);
	if (!clock)
		return;
	throttled = compat_throttled_cgroup(task, lttng_task_cgroup(task));
	if (unlikely(throttled))
		lttng_throttle_begin(queue, throttled, now);
	if (!runnable)
		wait->queue = 0;
	else if (unlikely(queue->has_throttled))
		lttng_wait_begin(queue, wait, task, now);
	else
		*wait = (struct lttng_wait){
			.since = now,
			.clocks = { .own = clock->ran, .busy = queue->busy },
			.cgroup = (unsigned long)clock->cgroup,
			.queue = queue->number,
		};
}

/* The second half. Returns the parts of the wait that ends, all 0 if there is none. */
static __always_inline struct lttng_delay lttng_delay_on_arrive(struct lttng_run_queue *queue,
								struct lttng_summed *thread,
								const struct task_struct *task,
								const struct cgroup *cgroup)
{
	struct lttng_cgroup_clock *clock = lttng_first_place(queue, cgroup);
	struct lttng_wait *wait = &thread->wait;
	u64 own, busy;

	if (thread->mode & LTTNG_MODE_IDLE) {
		queue->running = NULL;
		return (struct lttng_delay){};
	}
	if (unlikely(clock->cgroup != cgroup))
		clock = lttng_cgroup_clock_get(queue, cgroup);
	clock->used_at = queue->since;
	own = clock->ran - wait->clocks.own;
	busy = queue->busy - wait->clocks.busy;
	if (unlikely(queue->has_throttled || wait->queue != queue->number ||
		     wait->cgroup != (u32)(unsigned long)cgroup || own > busy ||
		     wait->clocks.throttled || (s64)busy < 0)) {
		struct lttng_delay delay;

		lttng_wait_end(queue, wait, task, &delay);
		queue->running = clock;
		return delay;
	}
	queue->running = clock;
	wait->queue = 0;
	return (struct lttng_delay){ .own = own, .other = busy - own };
}

#endif

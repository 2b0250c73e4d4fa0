// SPDX-License-Identifier: GPL-2.0-only
/* The cgroups' clocks, throttles, and waits that begin at a wake-up or move. See sums/delay.h. */
/* checkpatch: ignore COMPLEX_MACRO: a loop cannot be put in parentheses */
#include <linux/cpu.h>
#include <linux/slab.h>

#include "compat/cgroup.h"
#include "sums/delay.h"

/* The cgroups whose quotas apply to @task, if any quota has ever run out on @queue. */
#define for_each_quota(cgroup, queue, task)                                                       \
	for (cgroup = (queue)->throttles && compat_obeys_quotas(task) ? lttng_task_cgroup(task) : \
									NULL;                     \
	     cgroup; cgroup = compat_cgroup_parent(cgroup))

static struct lttng_run_queue **queues; /* by CPU */

static struct lttng_cgroup_clock *first_place(struct lttng_run_queue *queue,
					      const struct cgroup *cgroup)
{
	return &queue->clocks[hash_ptr(cgroup, LTTNG_CGROUP_CLOCK_BITS)];
}

static struct lttng_cgroup_clock *find_clock(struct lttng_run_queue *queue,
					     const struct cgroup *cgroup)
{
	struct lttng_cgroup_clock *first = first_place(queue, cgroup);

	for (unsigned int i = 0; i < LTTNG_CGROUP_CLOCK_PLACES; i++)
		if (first[i].cgroup == cgroup)
			return &first[i];
	return NULL;
}

static struct lttng_cgroup_clock *get_clock(struct lttng_run_queue *queue,
					    const struct cgroup *cgroup)
{
	struct lttng_cgroup_clock *first = first_place(queue, cgroup), *oldest = NULL;

	for (struct lttng_cgroup_clock *clock = first; clock < first + LTTNG_CGROUP_CLOCK_PLACES;
	     clock++) {
		if (clock->cgroup == cgroup)
			return clock;
		if (clock != queue->running && (!oldest || clock->used_at < oldest->used_at))
			oldest = clock;
	}
	*oldest = (struct lttng_cgroup_clock){ .cgroup = cgroup, .used_at = queue->since };
	return oldest;
}

static void advance(struct lttng_run_queue *queue, u64 now)
{
	if (queue->running) {
		queue->running->ran += lttng_since(queue->since, now);
		queue->busy += lttng_since(queue->since, now);
	}
	queue->since = now;
}

static u64 running_for(const struct lttng_run_queue *queue, u64 now)
{
	return READ_ONCE(queue->running) ? lttng_since(READ_ONCE(queue->since), now) : 0;
}

static void begin_throttle(struct lttng_run_queue *queue, const struct cgroup *cgroup, u64 now)
{
	struct lttng_cgroup_clock *clock = get_clock(queue, cgroup);

	clock->used_at = now;
	if (clock->throttled_at)
		return;
	queue->throttles++;
	clock->throttled_at = now;
	clock->busy_at = queue->busy + running_for(queue, now);
}

/*
 * Nothing tells us when the scheduler lifts a throttle. We learn of it when one of the cgroup's
 * threads gets the CPU, or is woken and not held back. Returns whether there was one.
 */
static bool end_throttles(struct lttng_run_queue *queue, const struct task_struct *task, u64 now)
{
	struct cgroup *cgroup;
	bool found = false;

	for_each_quota(cgroup, queue, task) {
		struct lttng_cgroup_clock *clock = find_clock(queue, cgroup);

		if (!clock || !clock->throttled_at)
			continue;
		clock->throttled += lttng_since(clock->throttled_at, now);
		clock->throttled_busy += lttng_since(clock->busy_at,
						     queue->busy + running_for(queue, now));
		clock->throttled_at = 0;
		found = true;
	}
	return found;
}

static struct lttng_delay_clocks read_clocks(struct lttng_run_queue *queue,
					     const struct task_struct *task, u64 now)
{
	const struct lttng_cgroup_clock *clock = find_clock(queue, lttng_task_cgroup(task));
	u64 running = running_for(queue, now), busy = READ_ONCE(queue->busy) + running;
	struct lttng_delay_clocks clocks = { .busy = busy };
	struct cgroup *cgroup;

	if (clock)
		clocks.own = clock->ran + (clock == READ_ONCE(queue->running) ? running : 0);
	for_each_quota(cgroup, queue, task) {
		clock = find_clock(queue, cgroup);
		if (!clock)
			continue;
		clocks.throttled += clock->throttled;
		clocks.busy -= clock->throttled_busy;
		if (!clock->throttled_at)
			continue;
		clocks.throttled += lttng_since(clock->throttled_at, now);
		clocks.busy -= lttng_since(clock->busy_at, busy);
	}
	return clocks;
}

/* Returns @clock, which is that of @task's cgroup, unless a quota has ever held that back here. */
static struct lttng_cgroup_clock *if_free(struct lttng_run_queue *queue,
					  struct lttng_cgroup_clock *clock,
					  const struct task_struct *task)
{
	if (!clock || clock->free_at == queue->throttles)
		return clock;
	for (struct cgroup *cgroup = lttng_task_cgroup(task); cgroup;
	     cgroup = compat_cgroup_parent(cgroup)) {
		const struct lttng_cgroup_clock *above = find_clock(queue, cgroup);

		if (above && (above->throttled || above->throttled_at))
			return NULL;
	}
	clock->free_at = queue->throttles;
	return clock;
}

static void begin_wait(struct lttng_run_queue *queue, struct lttng_wait *wait,
		       const struct task_struct *task, u64 now)
{
	const struct cgroup *cgroup = lttng_task_cgroup(task);
	struct lttng_cgroup_clock *plain = if_free(queue, find_clock(queue, cgroup), task);
	u64 running = running_for(queue, now);

	wait->since = now;
	wait->plain = plain;
	wait->cgroup = (unsigned long)cgroup;
	wait->queue = queue->number;
	if (plain)
		wait->clocks = (struct lttng_delay_clocks){
			.own = plain->ran + (plain == queue->running ? running : 0),
			.busy = queue->busy + running,
		};
	else
		wait->clocks = read_clocks(queue, task, now);
}

/* At a switch to @task, while @queue still has the thread that leaves as the running one. */
static struct lttng_delay end_wait(struct lttng_run_queue *queue, const struct lttng_wait *wait,
				   const struct task_struct *task, u64 now)
{
	const struct cgroup *cgroup = lttng_task_cgroup(task);
	bool was_throttled = end_throttles(queue, task, now);
	u64 whole = lttng_since(wait->since, now), busy;
	struct lttng_delay_clocks clocks;
	struct lttng_delay delay = {};

	if (wait->queue == queue->number && wait->cgroup == (u32)(unsigned long)cgroup) {
		/* A clock that has lost its place has started anew, so each part is kept in bounds. */
		clocks = read_clocks(queue, task, now);
		delay.throttled = min(lttng_since(wait->clocks.throttled, clocks.throttled), whole);
		busy = min(lttng_since(wait->clocks.busy, clocks.busy), whole - delay.throttled);
		delay.own = min(lttng_since(wait->clocks.own, clocks.own), busy);
		delay.other = busy - delay.own;
	} else if (wait->queue) {
		/* The thread has changed its cgroup meanwhile, so only the last cause is known. */
		if (was_throttled)
			delay.throttled = whole;
		else if (queue->running && queue->running->cgroup == cgroup)
			delay.own = whole;
		else if (queue->running)
			delay.other = whole;
	}
	return delay;
}

struct lttng_delay lttng_delay_on_switch(struct lttng_run_queue *queue, struct lttng_wait *leaving,
					 const struct task_struct *prev, bool runnable,
					 struct lttng_wait *coming, const struct task_struct *next,
					 u64 now)
{
	struct cgroup *throttled = compat_throttled_cgroup(prev, lttng_task_cgroup(prev));
	struct lttng_cgroup_clock *clock = NULL;
	struct lttng_delay delay = {};

	advance(queue, now);
	if (throttled && prev->pid)
		begin_throttle(queue, throttled, now);
	if (next->pid) {
		delay = end_wait(queue, coming, next, now);
		clock = get_clock(queue, lttng_task_cgroup(next));
		clock->used_at = now;
		if_free(queue, clock, next);
	}
	if (runnable && prev->pid)
		begin_wait(queue, leaving, prev, now);
	else
		lttng_wait_forget(leaving);
	/* This comes last, because the two are the same if neither thread has an entry. */
	lttng_wait_forget(coming);
	queue->running = clock;
	return delay;
}

static struct lttng_wait *wait_of(struct lttng_thread *entry)
{
	return &lttng_summed_of(raw_cpu_ptr(&lttng_running), entry)->wait;
}

static void wake(struct lttng_thread *entry, const struct task_struct *task)
{
	struct lttng_run_queue *queue = queues[task_cpu(task)];
	struct cgroup *throttled;
	u64 now;

	/* A thread that was preempted on its way to sleep is waiting already. */
	if (!entry || wait_of(entry)->queue)
		return;
	now = lttng_sums_clock();
	throttled = compat_throttled_cgroup(task, lttng_task_cgroup(task));
	if (throttled)
		begin_throttle(queue, throttled, now);
	else if (queue->throttles)
		end_throttles(queue, task, now);
	begin_wait(queue, wait_of(entry), task, now);
}

void lttng_delay_on_wakeup(void *unused, struct task_struct *task)
{
	/* The scheduler takes no lock to wake the current task, which has nothing to wait for. */
	if (task != current)
		wake(lttng_thread_table_find(task), task);
}

/* The task cannot run until we return, so no other CPU adds its entry meanwhile. */
void lttng_delay_on_new(void *unused, struct task_struct *task)
{
	wake(lttng_thread_table_find(task) ?: lttng_thread_table_add(task), task);
}

/*
 * The wait goes on by the clocks of the destination, whose lock is not held. That is nearly always
 * this CPU, pulling a task, so that it cannot be switching. Otherwise one slice may get a wrong cause.
 */
void lttng_delay_on_migrate(void *unused, struct task_struct *task, int destination)
{
	struct lttng_thread *entry = lttng_thread_table_find(task);
	struct lttng_wait *wait = entry ? wait_of(entry) : NULL;
	struct lttng_delay_clocks from, to;
	u64 now;

	if (!wait || !wait->queue)
		return;
	now = lttng_sums_clock();
	from = read_clocks(queues[wait->queue - 1], task, now);
	to = read_clocks(queues[destination], task, now);
	wait->clocks.own += to.own - from.own;
	wait->clocks.busy += to.busy - from.busy;
	wait->clocks.throttled += to.throttled - from.throttled;
	wait->plain = NULL;
	wait->queue = queues[destination]->number;
}

void lttng_delay_restart(struct lttng_running *cpu, const struct task_struct *task)
{
	struct lttng_run_queue *queue = cpu->queue;

	if (!queue)
		return;
	/* The last switch of a CPU that has died is the last that we know of it. */
	if (task)
		advance(queue, lttng_sums_clock());
	WRITE_ONCE(queue->running,
		   task && task->pid ? get_clock(queue, lttng_task_cgroup(task)) : NULL);
}

static void set_queue_here(void *unused)
{
	struct lttng_running *cpu = this_cpu_ptr(&lttng_running);

	cpu->queue = queues ? queues[smp_processor_id()] : NULL;
	lttng_delay_restart(cpu, current);
}

static void set_queues(struct lttng_run_queue **all)
{
	unsigned int cpu;

	queues = all;
	cpus_read_lock();
	on_each_cpu(set_queue_here, NULL, true);
	for_each_possible_cpu(cpu)
		if (!cpu_online(cpu))
			per_cpu(lttng_running, cpu).queue = all ? all[cpu] : NULL;
	cpus_read_unlock();
}

static void free_queues(struct lttng_run_queue **all)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		kvfree(all[cpu]);
	kfree(all);
}

int lttng_delay_start(void)
{
	struct lttng_run_queue **all = kcalloc(nr_cpu_ids, sizeof(*all), GFP_KERNEL);
	unsigned int cpu;

	if (!all)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		all[cpu] = kvzalloc_node(sizeof(**all), GFP_KERNEL, cpu_to_node(cpu));
		if (!all[cpu]) {
			free_queues(all);
			return -ENOMEM;
		}
		all[cpu]->number = cpu + 1;
	}
	set_queues(all);
	return 0;
}

/* The probes here have been detached, and none is running. */
void lttng_delay_stop(void)
{
	struct lttng_run_queue **all = queues;

	set_queues(NULL);
	free_queues(all);
	lttng_summed_forget(wait);
}

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What is running on each CPU: which thread, in which call and spans, under which interrupts. All
 * open sums share this. A CPU changes its own, with interrupts off, and no NMI looks at it.
 */
#ifndef TALLYTRACE_SUMS_RUNNING_H
#define TALLYTRACE_SUMS_RUNNING_H

#include "counter/hook.h"

/* Interrupts nest only where one controller is chained to another. */
#define LTTNG_IRQ_DEPTH 4

struct lttng_cgroup_clock;
struct lttng_row;
struct lttng_run_queue;
struct lttng_tally;

/* A run queue's clocks, as one cgroup sees them. See sums/delay.h. */
struct lttng_delay_clocks {
	u64 own; /* its own threads ran */
	u64 busy; /* any thread ran, and the cgroup was not throttled */
	u64 throttled;
};

/* A thread's wait for a CPU. It is changed under the lock of that CPU's run queue. */
struct lttng_wait {
	u64 since;
	struct lttng_delay_clocks clocks; /* at that time */
	/* Its cgroup's clock on that CPU, if it is waiting and no quota has had a part; or NULL. */
	struct lttng_cgroup_clock *plain;
	u32 cgroup; /* the low bits of its address, to notice that the thread was moved */
	u32 queue; /* 1 more than the CPU; 0 if the thread is not waiting */
};

union lttng_activity {
	struct {
		u16 call; /* these two are as in struct tallytrace_abi_row */
		u16 span;
	};
	u32 both;
};

enum lttng_thread_mode {
	LTTNG_MODE_SEEN = BIT(0), /* the ids are filled in */
	LTTNG_MODE_IDLE = BIT(1),
	/* This is the thread's and not the CPU's, because PREEMPT_RT preempts softirqs. */
	LTTNG_MODE_SOFTIRQ = BIT(2),
};

enum lttng_summed_id {
	LTTNG_THREAD_ID,
	LTTNG_PROCESS_ID,
};

/* The room of sums in a thread's entry. */
struct lttng_summed {
	u64 ids[2]; /* as in struct tallytrace_abi_row */
	u64 call_began;
	union lttng_activity activity;
	u8 mode; /* enum lttng_thread_mode */
	u8 softirq;
	u16 span_stack; /* 1 more than its number; 0 if no span is open */
	/* The row that it last had, which may be used only while a table has this serial. */
	struct lttng_row *row;
	u64 row_serial;
	struct lttng_wait wait;
};

struct lttng_running {
	struct lttng_summed *thread;
	struct lttng_tally *tallies; /* one for each of the sums that count on this CPU */
	struct lttng_run_queue *queue; /* NULL unless some sums measure delay */
	unsigned int room_offset; /* the hook's, to save probes two loads */
	unsigned int irq_depth;
	struct lttng_irq {
		const char *name; /* valid while the handler runs */
		u32 number;
	} irqs[LTTNG_IRQ_DEPTH];
	unsigned long lost; /* as in struct tallytrace_abi_interval */
	struct lttng_summed spare; /* for one slice of a thread that has no entry */
};

DECLARE_PER_CPU_ALIGNED(struct lttng_running, lttng_running);

static __always_inline struct lttng_summed *lttng_summed_of(const struct lttng_running *cpu,
							    struct lttng_thread *thread)
{
	return (struct lttng_summed *)(thread->rooms + cpu->room_offset);
}

/* The room of @task, which is about to run on @cpu, if it has no entry or has not been seen. */
struct lttng_summed *lttng_summed_adopt(struct lttng_running *cpu, const struct task_struct *task);
/* Fills in the ids. A thread that is not its process's first gets a new one at an exec. */
void lttng_summed_identify(struct lttng_summed *thread, const struct task_struct *task);
/* At the last switch of the current task. */
void lttng_summed_retire(void);
/* For a CPU that is offline, or on which no probe runs. */
void lttng_running_reset(struct lttng_running *cpu);

/* Zeroes part of every thread's room, once no probe writes to that part any more. */
void lttng_summed_clear(size_t offset, size_t size);
#define lttng_summed_forget(member)                               \
	lttng_summed_clear(offsetof(struct lttng_summed, member), \
			   sizeof_field(struct lttng_summed, member))

#endif

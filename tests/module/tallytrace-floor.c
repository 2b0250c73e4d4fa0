// SPDX-License-Identifier: GPL-2.0-only
/*
 * The floor that bench/run compares tracers with: probes that store the kernel's clock, the payload
 * and three counters in an array. They do nothing else that a tracer must: they work on one CPU,
 * do not nest, have no reader, and take a counter's register for its value.
 */
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/tracepoint.h>
#include <asm/syscall.h>

#define NR_ENTRIES 1024

enum {
	CYCLES,
	INSTRUCTIONS,
	FAULTS,
	NR_COUNTERS
};

struct task {
	char comm[TASK_COMM_LEN];
	s32 tid, prio;
};

struct entry {
	u64 time;
	u64 counters[NR_COUNTERS];
	u64 number; /* a switch's state, or a call's result */
	struct task prev, next;
};

static struct {
	unsigned long count;
	struct perf_event *events[NR_COUNTERS];
	struct entry entries[NR_ENTRIES];
} array;

static bool calls;
module_param(calls, bool, 0);
MODULE_PARM_DESC(calls, "record the entry and exit of getppid, and not sched_switch");

static __always_inline u64 read_register(unsigned int counter)
{
#ifdef CONFIG_ARM64
	/* perf puts cycles on the cycle counter, and the first other event on register 0. */
	return counter == CYCLES ? read_sysreg(pmccntr_el0) : read_sysreg(pmevcntr0_el0);
#else
	u64 low, high;

	asm volatile("rdpmc"
		     : "=a"(low), "=d"(high)
		     : "c"(array.events[counter]->hw.event_base_rdpmc));
	return high << 32 | low;
#endif
}

static __always_inline struct entry *next_entry(u64 number)
{
	struct entry *entry = &array.entries[array.count++ % NR_ENTRIES];

	entry->number = number;
	return entry;
}

static __always_inline void stamp(struct entry *entry)
{
	entry->time = ktime_get_mono_fast_ns();
	entry->counters[CYCLES] = read_register(CYCLES);
	entry->counters[INSTRUCTIONS] = read_register(INSTRUCTIONS);
	entry->counters[FAULTS] = local64_read(&array.events[FAULTS]->count);
}

static __always_inline void store_task(struct task *to, const struct task_struct *task)
{
	__builtin_memcpy(to->comm, task->comm, TASK_COMM_LEN);
	to->tid = task->pid;
	to->prio = task->prio;
}

/* The payload comes first, so that only the entry is kept across the call of the clock. */
static void on_switch(void *unused, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	struct entry *entry = next_entry(prev_state);

	store_task(&entry->prev, prev);
	store_task(&entry->next, next);
	stamp(entry);
}

static void on_entry(void *unused, struct pt_regs *regs, long id)
{
	if (id == __NR_getppid)
		stamp(next_entry(id));
}

static void on_exit(void *unused, struct pt_regs *regs, long ret)
{
	if (syscall_get_nr(current, regs) == __NR_getppid)
		stamp(next_entry(ret));
}

static void *probe_of(const struct tracepoint *tracepoint)
{
	if (!strcmp(tracepoint->name, calls ? "sys_enter" : "sched_switch"))
		return calls ? (void *)on_entry : on_switch;
	return calls && !strcmp(tracepoint->name, "sys_exit") ? on_exit : NULL;
}

static void attach(struct tracepoint *tracepoint, void *unused)
{
	if (probe_of(tracepoint))
		WARN_ON(tracepoint_probe_register(tracepoint, probe_of(tracepoint), NULL));
}

static void detach(struct tracepoint *tracepoint, void *unused)
{
	if (probe_of(tracepoint))
		tracepoint_probe_unregister(tracepoint, probe_of(tracepoint), NULL);
}

static void release_events(unsigned int count)
{
	while (count--)
		perf_event_release_kernel(array.events[count]);
}

static int __init floor_init(void)
{
	static const u64 configs[] = { PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS,
				       PERF_COUNT_SW_PAGE_FAULTS };

	if (num_possible_cpus() > 1)
		return -EOPNOTSUPP;
	for (unsigned int i = 0; i < NR_COUNTERS; i++) {
		struct perf_event_attr attr = {
			.type = i == FAULTS ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE,
			.size = sizeof(attr),
			.config = configs[i],
			.pinned = true,
		};

		array.events[i] = perf_event_create_kernel_counter(&attr, 0, NULL, NULL, NULL);
		if (IS_ERR(array.events[i])) {
			release_events(i);
			return PTR_ERR(array.events[i]);
		}
	}
	for_each_kernel_tracepoint(attach, NULL);
	return 0;
}
module_init(floor_init);

/* The benchmark reads this line, to see that the probes ran and the counters counted. */
static void __exit floor_exit(void)
{
	const struct entry *last, *before;

	for_each_kernel_tracepoint(detach, NULL);
	tracepoint_synchronize_unregister();
	release_events(NR_COUNTERS);
	last = &array.entries[(array.count - 1) % NR_ENTRIES];
	before = &array.entries[(array.count - 2) % NR_ENTRIES];
	pr_info("floor: records=%lu cycles=%u instructions=%u faults=%llu\n", array.count,
		(u32)(last->counters[CYCLES] - before->counters[CYCLES]),
		(u32)(last->counters[INSTRUCTIONS] - before->counters[INSTRUCTIONS]),
		last->counters[FAULTS]);
}
module_exit(floor_exit);

MODULE_DESCRIPTION("The least that recording an event with counters can cost");
MODULE_LICENSE("GPL");

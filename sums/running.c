// SPDX-License-Identifier: GPL-2.0-only
/* Gives sums their room in the thread table, and fills it in when a thread is first seen. */
#include <linux/pid.h>
#include <tallytrace/sums.h>

#include "base/part.h"
#include "sums/running.h"

DEFINE_PER_CPU_ALIGNED(struct lttng_running, lttng_running);

/* It is registered only for its room. sums/probes.c says why it has no functions. */
static struct lttng_hook hook = { .room_size = sizeof(struct lttng_summed) };

static u64 id_of(pid_t id, const struct task_struct *task)
{
	static_assert(PID_MAX_LIMIT <= 1 << TALLYTRACE_ABI_ID_BITS);
	return task->start_time << TALLYTRACE_ABI_ID_BITS | id;
}

void lttng_summed_identify(struct lttng_summed *thread, const struct task_struct *task)
{
	/* The leader of a thread that has been reaped may be gone. */
	const struct task_struct *leader = pid_alive(task) ? READ_ONCE(task->group_leader) : task;

	thread->ids[LTTNG_THREAD_ID] = id_of(task->pid, task);
	thread->ids[LTTNG_PROCESS_ID] = id_of(task->tgid, leader);
	thread->row_serial = 0;
	thread->mode |= LTTNG_MODE_SEEN | (task->pid ? 0 : LTTNG_MODE_IDLE);
}

struct lttng_summed *lttng_summed_adopt(struct lttng_running *cpu, const struct task_struct *task)
{
	struct lttng_thread *entry = lttng_thread_table_find(task) ?: lttng_thread_table_add(task);
	struct lttng_summed *thread = entry ? lttng_summed_of(cpu, entry) : &cpu->spare;

	lockdep_assert_irqs_disabled();
	if (!entry) {
		*thread = (struct lttng_summed){};
		cpu->lost++;
	} else if (!task->pid) {
		/* The hooks note an idle task's entry only when they are the ones to add it. */
		lttng_threads_of(smp_processor_id())->idle = entry;
	}
	lttng_summed_identify(thread, task);
	return thread;
}

void lttng_summed_retire(void)
{
	struct lttng_thread *entry = lttng_thread_table_find(current);

	/* While any hook is in use, the probe that runs the hooks needs the entry, and retires it. */
	if (entry && !raw_cpu_ptr(&lttng_cpu)->switch_hooks)
		lttng_thread_table_retire(entry);
}

void lttng_running_reset(struct lttng_running *cpu)
{
	cpu->spare = (struct lttng_summed){ .mode = LTTNG_MODE_SEEN | LTTNG_MODE_IDLE };
	cpu->thread = &cpu->spare;
	cpu->irq_depth = 0;
}

static void clear_part(struct lttng_thread *entry, unsigned int part)
{
	memset(lttng_hook_room(&hook, entry) + upper_16_bits(part), 0, lower_16_bits(part));
}

void lttng_summed_clear(size_t offset, size_t size)
{
	lttng_thread_table_for_each(clear_part, offset << 16 | size);
}

static int __init running_init(void)
{
	int ret = lttng_hook_register(&hook);
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		per_cpu(lttng_running, cpu).room_offset = hook.room_offset;
		lttng_running_reset(per_cpu_ptr(&lttng_running, cpu));
	}
	return ret;
}

LTTNG_PART(running, running_init, NULL);

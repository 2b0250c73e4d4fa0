// SPDX-License-Identifier: GPL-2.0-only
/*
 * The probes of sums. They are attached to the tracepoints themselves, beside those of probes/,
 * since a frame, the hooks and the offer to sinks would take half of what a switch may cost. They
 * need no recursion guard: each runs with interrupts off, and fires none of these tracepoints.
 */
/* checkpatch: ignore COMPLEX_MACRO: a list cannot be put in parentheses */
#include <linux/compat.h>
#include <linux/interrupt.h>
#include <linux/mm_types.h>
#include <trace/events/irq.h>
#include <trace/events/sched.h>
#include <trace/events/syscalls.h>
#include <trace/events/task.h>
#ifdef CONFIG_CGROUPS
#include <linux/cgroup.h>
#include <trace/events/cgroup.h>
#endif
#ifdef CONFIG_X86_LOCAL_APIC
#include <asm/trace/irq_vectors.h>
#endif
#include <asm/syscall.h>

#include "base/tracepoint.h"
#include "compat/syscall.h"
#include "sums/delay.h"
#include "sums/probes.h"
#include "sums/spans.h"
#include "sums/tally.h"

static __always_inline void count_call(struct lttng_tally *tally, u64 elapsed, bool failed)
{
	struct lttng_row *row = tally->row;
	unsigned int histogram = tally->histograms[TALLYTRACE_ABI_CALL_ELAPSED];

	row->abi.calls++;
	row->abi.errors += failed;
	if (histogram)
		lttng_row_add_time(row, histogram, elapsed);
}

/* A thread's last call is exit(2), which never returns. */
static noinline void end_thread(struct lttng_running *cpu, u64 now)
{
	struct lttng_summed *thread = cpu->thread;
	u16 flags = TALLYTRACE_ABI_THREAD_ENDED |
		    (atomic_read(&current->signal->live) ? 0 : TALLYTRACE_ABI_PROCESS_ENDED);

	for (struct lttng_tally *tally = cpu->tallies; tally; tally = tally->next) {
		if (tally->parked)
			continue;
		tally->row->abi.flags |= flags;
		if (tally->has_calls && thread->activity.call)
			count_call(tally, lttng_since(thread->call_began, now), false);
	}
	lttng_spans_abandon(thread);
	lttng_summed_retire();
}

static __always_inline void count_delay(struct lttng_tally *tally, struct lttng_delay delay)
{
	const unsigned int *histograms = tally->histograms;

	if (!histograms[TALLYTRACE_ABI_DELAY_OWN])
		return;
	if (delay.own)
		lttng_row_add_time(tally->row, histograms[TALLYTRACE_ABI_DELAY_OWN], delay.own);
	if (delay.other)
		lttng_row_add_time(tally->row, histograms[TALLYTRACE_ABI_DELAY_OTHER], delay.other);
	if (unlikely(delay.throttled))
		lttng_row_add_time(tally->row, histograms[TALLYTRACE_ABI_DELAY_THROTTLED],
				   delay.throttled);
}

static void on_switch(void *unused, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	struct lttng_running *cpu = raw_cpu_ptr(&lttng_running);
	struct lttng_run_queue *queue = cpu->queue;
	const struct cgroup *cgroup;
	struct lttng_delay delay = {};
	struct lttng_summed *thread;
	struct lttng_thread *entry;
	u64 now = lttng_sums_clock();

	if (queue)
		lttng_delay_on_leave(queue, &cpu->thread->wait, prev,
				     preempt || task_is_running(prev), now);
	if (unlikely(prev_state == TASK_DEAD))
		end_thread(cpu, now);
	entry = lttng_thread_table_find(next);
	thread = entry ? lttng_summed_of(cpu, entry) : NULL;
	if (unlikely(!entry || !thread->mode))
		thread = lttng_summed_adopt(cpu, next);
	cpu->thread = thread;
	cgroup = lttng_task_cgroup(next);
	if (queue)
		delay = lttng_delay_on_arrive(queue, thread, next, cgroup);
	for (struct lttng_tally *tally = cpu->tallies; tally; tally = tally->next) {
		if (likely(thread->mode == tally->plain_mode)) {
			lttng_tally_charge_slice(tally, now);
			lttng_tally_find_plain(tally, next, thread, cgroup);
		} else {
			lttng_tally_move(tally, cpu, next, now);
			if (tally->parked)
				continue;
		}
		count_delay(tally, delay);
	}
}

static __always_inline void change_call(struct lttng_tally *tally, struct lttng_running *cpu,
					const struct lttng_summed *thread, u64 now)
{
	if (unlikely(thread->mode != tally->plain_mode))
		return lttng_tally_move(tally, cpu, current, now);
	lttng_tally_charge(tally, now);
	lttng_tally_find_plain(tally, current, thread, lttng_task_cgroup(current));
}

static void on_call_entry(void *unused, struct pt_regs *regs, long id)
{
	struct lttng_summed *thread;
	struct lttng_running *cpu;
	unsigned long flags;
	u64 now;

	local_irq_save(flags);
	cpu = raw_cpu_ptr(&lttng_running);
	thread = cpu->thread;
	now = lttng_sums_clock();
	thread->call_began = now;
	thread->activity.call = 1 + min_t(unsigned int, id, TALLYTRACE_ABI_UNKNOWN_CALL) +
				(compat_in_32_bit_call() ? TALLYTRACE_ABI_UNKNOWN_CALL + 1 : 0);
	for (struct lttng_tally *tally = cpu->tallies; tally; tally = tally->next)
		if (tally->has_calls)
			change_call(tally, cpu, thread, now);
	local_irq_restore(flags);
}

static void on_call_exit(void *unused, struct pt_regs *regs, long ret)
{
	/* What sigreturn gives is a register of the interrupted code. It also forgets its number. */
	bool failed = IS_ERR_VALUE(ret) && syscall_get_nr(current, regs) != -1, counts;
	struct lttng_summed *thread;
	struct lttng_running *cpu;
	unsigned long flags;
	u64 now;

	local_irq_save(flags);
	cpu = raw_cpu_ptr(&lttng_running);
	thread = cpu->thread;
	now = lttng_sums_clock();
	/* A new child's return from clone has no entry, nor has a call that began before we did. */
	counts = thread->activity.call && thread->activity.call != TALLYTRACE_ABI_TRACER_CALL;
	thread->activity.call = 0;
	for (struct lttng_tally *tally = cpu->tallies; tally; tally = tally->next) {
		if (!tally->has_calls)
			continue;
		if (likely(counts && !tally->parked))
			count_call(tally, lttng_since(thread->call_began, now), failed);
		change_call(tally, cpu, thread, now);
	}
	local_irq_restore(flags);
}

static void end_interrupt(const struct lttng_running *cpu)
{
	for (struct lttng_tally *tally = cpu->tallies; tally; tally = tally->next)
		if (!tally->parked && tally->row->abi.kind != TALLYTRACE_ABI_ROW_TASK &&
		    (tally->row->abi.kind != TALLYTRACE_ABI_ROW_OVERFLOW ||
		     tally->plan->by & TALLYTRACE_ABI_BY_IRQ))
			tally->row->abi.instances++;
	lttng_tallies_move(cpu, lttng_sums_clock());
}

/* Some drivers run a handler from a thread, with interrupts on. */
static void enter_irq(const char *name, int number)
{
	struct lttng_running *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = raw_cpu_ptr(&lttng_running);
	if (cpu->irq_depth < LTTNG_IRQ_DEPTH)
		cpu->irqs[cpu->irq_depth] = (struct lttng_irq){ name, number };
	cpu->irq_depth++;
	lttng_tallies_move(cpu, lttng_sums_clock());
	local_irq_restore(flags);
}

static void leave_irq(void)
{
	struct lttng_running *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = raw_cpu_ptr(&lttng_running);
	/* The handler may have begun before the probes were attached. */
	if (cpu->irq_depth) {
		cpu->irq_depth--;
		end_interrupt(cpu);
	}
	local_irq_restore(flags);
}

/* arm64 handles its pseudo-NMIs as it does IRQs. They may have interrupted one of our probes. */
static void on_irq_entry(void *unused, int irq, struct irqaction *action)
{
	if (!in_nmi())
		enter_irq(action->name ?: "(null)", irq);
}

static void on_irq_exit(void *unused, int irq, struct irqaction *action, int ret)
{
	if (!in_nmi())
		leave_irq();
}

static void __maybe_unused on_vector_entry(void *name, int vector)
{
	enter_irq(name, vector);
}

static void __maybe_unused on_vector_exit(void *unused, int vector)
{
	leave_irq();
}

static void on_softirq_entry(void *unused, unsigned int vector)
{
	struct lttng_running *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = raw_cpu_ptr(&lttng_running);
	cpu->thread->softirq = vector;
	cpu->thread->mode |= LTTNG_MODE_SOFTIRQ;
	lttng_tallies_move(cpu, lttng_sums_clock());
	local_irq_restore(flags);
}

static void on_softirq_exit(void *unused, unsigned int vector)
{
	struct lttng_running *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = raw_cpu_ptr(&lttng_running);
	if (cpu->thread->mode & LTTNG_MODE_SOFTIRQ) {
		cpu->thread->mode &= ~LTTNG_MODE_SOFTIRQ;
		end_interrupt(cpu);
	}
	local_irq_restore(flags);
}

void lttng_sums_refresh(void *unused)
{
	struct lttng_running *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = raw_cpu_ptr(&lttng_running);
	if (cpu->thread != &cpu->spare)
		lttng_summed_identify(cpu->thread, current);
	lttng_delay_restart(cpu, current);
	lttng_tallies_move(cpu, lttng_sums_clock());
	local_irq_restore(flags);
}

static void on_rename(void *unused, struct task_struct *task, const char *name)
{
	if (current->in_execve)
		lttng_sums_refresh(NULL);
}

/* A task that is moved while it runs on another CPU changes its row at the next event there. */
static void __maybe_unused on_cgroup_change(void *unused, struct cgroup *cgroup, const char *path,
					    struct task_struct *task, bool whole_process)
{
	lttng_sums_refresh(NULL);
}

#define PROBE(tracepoint, probe, ...)                                               \
	{                                                                           \
#tracepoint, LTTNG_PROBE_IF_IT_FITS(tracepoint, probe), __VA_ARGS__ \
	}
#define VECTOR(name)                                    \
	PROBE(name##_exit, on_vector_exit, NULL, true), \
		PROBE(name##_entry, on_vector_entry, #name, true)

/* Each exit comes before its entry, so that nothing is begun and never ended. */
const struct lttng_sums_probe lttng_running_probes[] = {
	PROBE(sched_switch, on_switch),
	PROBE(irq_handler_exit, on_irq_exit),
	PROBE(irq_handler_entry, on_irq_entry),
	PROBE(softirq_exit, on_softirq_exit),
	PROBE(softirq_entry, on_softirq_entry),
	PROBE(task_rename, on_rename),
#ifdef CONFIG_CGROUPS
	PROBE(cgroup_attach_task, on_cgroup_change),
#endif
#ifdef CONFIG_X86_LOCAL_APIC
	/* x86's timer and IPIs have no irq_handler events. */
	VECTOR(local_timer),
	VECTOR(reschedule),
	VECTOR(call_function),
	VECTOR(call_function_single),
	VECTOR(irq_work),
	VECTOR(x86_platform_ipi),
	VECTOR(spurious_apic),
	VECTOR(error_apic),
	VECTOR(threshold_apic),
	VECTOR(deferred_error_apic),
	VECTOR(thermal_apic),
#endif
	{},
};

const struct lttng_sums_probe lttng_call_probes[] = {
	PROBE(sys_exit, on_call_exit),
	PROBE(sys_enter, on_call_entry),
	{},
};

const struct lttng_sums_probe lttng_delay_probes[] = {
	PROBE(sched_migrate_task, lttng_delay_on_migrate),
	PROBE(sched_wakeup, lttng_delay_on_wakeup),
	PROBE(sched_wakeup_new, lttng_delay_on_new),
	{},
};

// SPDX-License-Identifier: GPL-2.0-only
/*
 * The probes of sums. They are attached to the tracepoints themselves, beside those of probes/,
 * since a frame, the hooks and the offer to sinks would take half of what a switch may cost. They
 * need no recursion guard: each runs with interrupts off, and fires none of these tracepoints.
 *
 * Those of switches and calls do the usual case with no call of their own, and so save no registers.
 * At anything rare they jump to a function that does the rest in the general way.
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
	if (unlikely(failed))
		row->abi.errors++;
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

static __always_inline void count_delay(struct lttng_tally *tally, struct lttng_row *row, u64 own,
					u64 other, u64 throttled)
{
	const unsigned int *histograms = tally->histograms;

	if (!histograms[TALLYTRACE_ABI_DELAY_OWN])
		return;
	if (own)
		lttng_row_add_time(row, histograms[TALLYTRACE_ABI_DELAY_OWN], own);
	if (other)
		lttng_row_add_time(row, histograms[TALLYTRACE_ABI_DELAY_OTHER], other);
	if (throttled)
		lttng_row_add_time(row, histograms[TALLYTRACE_ABI_DELAY_THROTTLED], throttled);
}

/* For @tally and those after it. */
static noinline void switch_tallies(struct lttng_tally *tally, u64 now, u64 own,
				    const struct task_struct *next, u64 other, u64 throttled)
{
	for (; tally; tally = tally->next) {
		lttng_tally_move(tally, raw_cpu_ptr(&lttng_running), next, now);
		if (!tally->parked)
			count_delay(tally, tally->row, own, other, throttled);
	}
}

static noinline void switch_slowly(void *unused, bool preempt, struct task_struct *prev,
				   struct task_struct *next, unsigned int prev_state)
{
	struct lttng_running *cpu = raw_cpu_ptr(&lttng_running);
	struct lttng_thread *entry = lttng_thread_table_find(next);
	struct lttng_summed *leaving = cpu->thread;
	struct lttng_delay delay = {};
	u64 now = lttng_sums_clock();

	if (prev_state == TASK_DEAD)
		end_thread(cpu, now);
	if (entry && lttng_summed_of(cpu, entry)->mode)
		cpu->thread = lttng_summed_of(cpu, entry);
	else
		cpu->thread = lttng_summed_adopt(cpu, next);
	if (cpu->queue)
		delay = lttng_delay_on_switch(cpu->queue, &leaving->wait, prev,
					      lttng_stays_runnable(prev, preempt),
					      &cpu->thread->wait, next, now);
	switch_tallies(cpu->tallies, now, delay.own, next, delay.other, delay.throttled);
}

static void on_switch(void *unused, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	struct lttng_thread *entry = lttng_thread_table_find(next);
	struct lttng_running *cpu = raw_cpu_ptr(&lttng_running);
	const struct cgroup *cgroup;
	struct lttng_delay delay = {};
	struct lttng_summed *thread;
	u64 now;

	if (unlikely(!entry || prev_state == TASK_DEAD || !lttng_sums_clock_quickly(&now)))
		goto slowly;
	thread = lttng_summed_of(cpu, entry);
	cgroup = lttng_task_cgroup(next);
	if (unlikely(!thread->mode))
		goto slowly;
	if (cpu->queue &&
	    !lttng_delay_on_switch_quickly(cpu, prev, preempt, &thread->wait, cgroup, now, &delay))
		goto slowly;
	cpu->thread = thread;
	for (struct lttng_tally *tally = cpu->tallies; tally; tally = tally->next) {
		struct lttng_row *row = NULL;

		if (lttng_tally_charge_quickly(tally, thread, now))
			row = lttng_tally_recall(tally, thread, cgroup);
		if (unlikely(!row))
			return switch_tallies(tally, now, delay.own, next, delay.other, 0);
		lttng_tally_end_slice(tally, now, true);
		tally->row = row;
		/* This keeps the compiler from working out both buckets before the loop. */
		OPTIMIZER_HIDE_VAR(delay.own);
		OPTIMIZER_HIDE_VAR(delay.other);
		count_delay(tally, row, delay.own, delay.other, 0);
	}
	return;

slowly:
	switch_slowly(unused, preempt, prev, next, prev_state);
}

static noinline void change_call_slowly(const struct lttng_running *cpu, u64 now)
{
	for (struct lttng_tally *tally = cpu->tallies; tally; tally = tally->next)
		if (tally->has_calls)
			lttng_tally_move(tally, cpu, current, now);
	local_irq_enable();
}

/* Ends a call's probe, which has turned interrupts off. They are always on at these tracepoints. */
static __always_inline void change_call(const struct lttng_running *cpu,
					const struct lttng_summed *thread, u64 now)
{
	const struct cgroup *cgroup = lttng_task_cgroup(current);

	for (struct lttng_tally *tally = cpu->tallies; tally; tally = tally->next) {
		struct lttng_row *row = NULL;

		if (!tally->has_calls)
			continue;
		if (lttng_tally_charge_quickly(tally, thread, now))
			row = lttng_table_find(&tally->table,
					       lttng_task_key(tally, thread, cgroup));
		if (unlikely(!row))
			return change_call_slowly(cpu, now);
		tally->row = row;
	}
	local_irq_enable();
}

static __always_inline void enter_call(unsigned int id, u64 now)
{
	const struct lttng_running *cpu = raw_cpu_ptr(&lttng_running);
	struct lttng_summed *thread = cpu->thread;

	thread->call_began = now;
	thread->activity.call = 1 + min_t(unsigned int, id, TALLYTRACE_ABI_UNKNOWN_CALL) +
				(compat_in_32_bit_call() ? TALLYTRACE_ABI_UNKNOWN_CALL + 1 : 0);
	change_call(cpu, thread, now);
}

static __always_inline void leave_call(struct pt_regs *regs, long ret, u64 now)
{
	/* What sigreturn gives is a register of the interrupted code. It also forgets its number. */
	bool failed = IS_ERR_VALUE(ret) && syscall_get_nr(current, regs) != -1;
	const struct lttng_running *cpu = raw_cpu_ptr(&lttng_running);
	struct lttng_summed *thread = cpu->thread;

	/* A new child's return from clone has no entry, nor has a call that began before we did. */
	if (likely(thread->activity.call && thread->activity.call != TALLYTRACE_ABI_TRACER_CALL))
		for (struct lttng_tally *tally = cpu->tallies; tally; tally = tally->next)
			if (tally->has_calls && !tally->parked)
				count_call(tally, lttng_since(thread->call_began, now), failed);
	thread->activity.call = 0;
	change_call(cpu, thread, now);
}

static noinline void enter_call_slowly(unsigned int id)
{
	enter_call(id, lttng_sums_clock());
}

static noinline void leave_call_slowly(struct pt_regs *regs, long ret)
{
	leave_call(regs, ret, lttng_sums_clock());
}

static void on_call_entry(void *unused, struct pt_regs *regs, long id)
{
	u64 now;

	local_irq_disable();
	if (lttng_sums_clock_quickly(&now))
		enter_call(id, now);
	else
		enter_call_slowly(id);
}

static void on_call_exit(void *unused, struct pt_regs *regs, long ret)
{
	u64 now;

	local_irq_disable();
	if (lttng_sums_clock_quickly(&now))
		leave_call(regs, ret, now);
	else
		leave_call_slowly(regs, ret);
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

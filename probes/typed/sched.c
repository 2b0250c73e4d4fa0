// SPDX-License-Identifier: GPL-2.0-only
/* The scheduler's events. The probe of sched_switch also runs the switch hooks. */
/* checkpatch: ignore COMPLEX_MACRO: a list cannot be put in parentheses */
#include <linux/binfmts.h>
#include <linux/mm_types.h>
#include <trace/events/sched.h>

#include "base/task.h"
#include "compat/compiler.h"
#include "counter/run-hooks.h"
#include "probes/typed/typed.h"
#include "sink/direct.h"

#define TASK_FIELDS	  LTTNG_COMM("comm"), CTF_INT(s32, "tid")
#define TASK_VALUES(task) LTTNG_POINTER((task)->comm), (task)->pid

static __always_inline u8 *put_task(u8 *out, const struct task_struct *task)
{
	out = lttng_put_comm(out, task->comm);
	out = lttng_put_u32(out, task->pid);
	return lttng_put_u32(out, lttng_prio(task->prio));
}

static const struct ctf_field switch_fields[] = {
	LTTNG_COMM("prev_comm"),    CTF_INT(s32, "prev_tid"), CTF_INT(s32, "prev_prio"),
	CTF_INT(s64, "prev_state"), LTTNG_COMM("next_comm"),  CTF_INT(s32, "next_tid"),
	CTF_INT(s32, "next_prio"),
};

/* What the kernel's own event reports. */
static __always_inline u64 reported_state(bool preempt, const struct task_struct *task,
					  unsigned int state)
{
	if (preempt)
		return TASK_REPORT_MAX;
	if (likely(state <= TASK_UNINTERRUPTIBLE))
		return state;
	return BIT(__task_state_index(state, task->exit_state)) >> 1;
}

#define SWITCH_SIZE (2 * (TASK_COMM_LEN + 2 * sizeof(s32)) + sizeof(s64))
/* The functions of sink/direct.h's steps take the tasks as the probe does, so that none is moved. */
#define SWITCH_PROTO u64 state, const struct task_struct *prev, const struct task_struct *next
#define SWITCH_ARGS  state, prev, next

static __always_inline void put_switch(u8 *out, SWITCH_PROTO)
{
	put_task(lttng_put_u64(put_task(out, prev), state), next);
}

static noinline void offer_switch(struct lttng_frame *frame, SWITCH_PROTO)
{
	if (!lttng_direct_offer(frame))
		return;
	put_switch(frame->payload, SWITCH_ARGS);
	lttng_emit(frame, SWITCH_SIZE);
}

/* Serves one event. */
static __always_inline enum lttng_direct_step record_switch(struct lttng_frame *frame, SWITCH_PROTO,
							    struct hlist_node *const *link,
							    unsigned int how)
{
	struct lttng_direct direct;
	enum lttng_direct_step step = lttng_direct_begin(&direct, frame, link, SWITCH_SIZE, how);

	if (step == LTTNG_DIRECT_WRITE) {
		put_switch(direct.payload, SWITCH_ARGS);
		return lttng_direct_end(&direct, frame);
	}
	if (step != LTTNG_DIRECT_TEST)
		return step;
	put_switch(frame->payload, SWITCH_ARGS);
	return lttng_direct_test(&direct, frame);
}

static noinline void record_next_switch(struct lttng_frame *frame, SWITCH_PROTO)
{
	enum lttng_direct_step step;

	do {
		step = record_switch(frame, SWITCH_ARGS, frame->link, 0);
	} while (step == LTTNG_DIRECT_NEXT);
	if (step == LTTNG_DIRECT_DONE)
		lttng_direct_leave(frame);
	else
		offer_switch(frame, SWITCH_ARGS);
}

static __always_inline void record_first_switch(struct lttng_frame *frame, SWITCH_PROTO,
						struct hlist_node *const *link, unsigned int how)
{
	enum lttng_direct_step step = record_switch(frame, SWITCH_ARGS, link, how);

	if (step == LTTNG_DIRECT_DONE)
		lttng_direct_leave(frame);
	else if (step == LTTNG_DIRECT_NEXT)
		record_next_switch(frame, SWITCH_ARGS);
	else
		offer_switch(frame, SWITCH_ARGS);
}

static noinline void hook_switch_slowly(struct lttng_frame *frame, SWITCH_PROTO, bool last)
{
	lttng_run_switch_hooks(frame, next, last);
	record_next_switch(frame, SWITCH_ARGS);
}

static noinline void hook_interrupted_switch(struct lttng_frame *frame, SWITCH_PROTO)
{
	lttng_hooks_after_switch(frame);
	record_next_switch(frame, SWITCH_ARGS);
}

static noinline void hook_switch(struct lttng_frame *frame, SWITCH_PROTO)
{
	if (!lttng_run_switch_hooks_quickly(frame, next))
		hook_switch_slowly(frame, SWITCH_ARGS, false);
	else if (unlikely(READ_ONCE(frame->stale)))
		hook_interrupted_switch(frame, SWITCH_ARGS);
	else
		record_first_switch(frame, SWITCH_ARGS, frame->link, 0);
}

static compat_flatten void on_switch(void *data, bool preempt, struct task_struct *prev,
				     struct task_struct *next, unsigned int prev_state)
{
	const struct lttng_source *source = data;
	u64 state = reported_state(preempt, prev, prev_state);
	struct lttng_frame *frame = lttng_direct_enter(source, 0);

	if (!frame)
		return;
	if (likely(!lttng_has_switch_hooks(frame)))
		record_first_switch(frame, SWITCH_ARGS, &source->events.first, LTTNG_DIRECT_FIRST);
	else if (prev_state == TASK_DEAD)
		hook_switch_slowly(frame, SWITCH_ARGS, true);
	else
		hook_switch(frame, SWITCH_ARGS);
}

static const struct ctf_field wakeup_fields[] = {
	TASK_FIELDS,
	CTF_INT(s32, "prio"),
	CTF_INT(s32, "target_cpu"),
};

static void on_wakeup(void *source, struct task_struct *task)
{
	struct lttng_frame *frame = lttng_enter(source);

	if (frame)
		lttng_emit(frame, lttng_put_u32(put_task(frame->payload, task), task_cpu(task)) -
					  frame->payload);
}

static const struct ctf_field runtime_fields[] = {
	TASK_FIELDS,
	CTF_INT(u64, "runtime"),
	CTF_INT(u64, "vruntime"),
};

static void on_runtimes(void *source, struct task_struct *task, u64 runtime, u64 vruntime)
{
	struct lttng_frame *frame = lttng_enter(source);
	u8 *out;

	if (!frame)
		return;
	out = lttng_put_u32(lttng_put_comm(frame->payload, task->comm), task->pid);
	out = lttng_put_u64(lttng_put_u64(out, runtime), vruntime);
	lttng_emit(frame, out - frame->payload);
}

static void on_runtime(void *source, struct task_struct *task, u64 runtime)
{
	on_runtimes(source, task, runtime, task->se.vruntime);
}

static const struct ctf_field delay_fields[] = { TASK_FIELDS, CTF_INT(u64, "delay") };

static void on_delay(void *source, struct task_struct *task, u64 delay)
{
	lttng_trace(source, TASK_VALUES(task), delay);
}

static const struct ctf_field migrate_fields[] = {
	TASK_FIELDS,
	CTF_INT(s32, "prio"),
	CTF_INT(s32, "orig_cpu"),
	CTF_INT(s32, "dest_cpu"),
};

static void on_migrate(void *source, struct task_struct *task, int destination)
{
	lttng_trace(source, TASK_VALUES(task), lttng_prio(task->prio), task_cpu(task), destination);
}

static const struct ctf_field process_fields[] = { TASK_FIELDS, CTF_INT(s32, "prio") };

static void on_process(void *source, struct task_struct *task)
{
	/* sched_wait_task may be given no task. */
	if (task)
		lttng_trace(source, TASK_VALUES(task), lttng_prio(task->prio));
}

static void on_group_exit(void *source, struct task_struct *task, bool group_dead)
{
	on_process(source, task);
}

static void on_wait(void *source, struct pid *pid)
{
	lttng_trace(source, LTTNG_POINTER(current->comm), pid_nr(pid), lttng_prio(current->prio));
}

static const struct ctf_field fork_fields[] = {
	LTTNG_COMM("parent_comm"),	CTF_INT(s32, "parent_tid"), CTF_INT(s32, "parent_pid"),
	CTF_INT(u32, "parent_ns_inum"), LTTNG_COMM("child_comm"),   CTF_INT(s32, "child_tid"),
	CTF_SEQ(u8, s32, "vtids"),	CTF_INT(s32, "child_pid"),  CTF_INT(u32, "child_ns_inum"),
};

static u32 pid_ns_number(const struct task_struct *task)
{
	const struct pid_namespace *ns = lttng_task_pid_ns(task);

	return ns ? ns->ns.inum : 0;
}

static void on_fork(void *source, struct task_struct *parent, struct task_struct *child)
{
	const struct pid *pid = task_pid(child);
	s32 vtids[MAX_PID_NS_LEVEL + 1];
	size_t count = pid ? min_t(size_t, pid->level + 1, ARRAY_SIZE(vtids)) : 0;

	for (size_t i = 0; i < count; i++)
		vtids[i] = pid->numbers[i].nr;
	lttng_trace(source, TASK_VALUES(parent), parent->tgid, pid_ns_number(parent),
		    TASK_VALUES(child), count, LTTNG_POINTER(vtids), child->tgid,
		    pid_ns_number(child));
}

static const struct ctf_field exec_fields[] = {
	CTF_STR("filename"),
	CTF_INT(s32, "tid"),
	CTF_INT(s32, "old_tid"),
};

static void on_exec(void *source, struct task_struct *task, pid_t old_tid,
		    struct linux_binprm *binary)
{
	lttng_trace(source, LTTNG_POINTER(binary->filename), task->pid, old_tid);
}

static const struct ctf_field boost_fields[] = {
	TASK_FIELDS,
	CTF_INT(s32, "oldprio"),
	CTF_INT(s32, "newprio"),
};

static void on_boost(void *source, struct task_struct *task, struct task_struct *donor)
{
	int prio = donor ? min(task->normal_prio, donor->prio) : task->normal_prio;

	lttng_trace(source, TASK_VALUES(task), lttng_prio(task->prio), lttng_prio(prio));
}

static const struct ctf_field stop_fields[] = { TASK_FIELDS };

static void on_kthread_stop(void *source, struct task_struct *task)
{
	lttng_trace(source, TASK_VALUES(task));
}

#define SCHED(name, fields, probe) LTTNG_TYPED(sched_##name, "sched_" #name, fields, probe)

static struct lttng_typed events[] = {
	LTTNG_TYPED(sched_switch, "sched_switch", switch_fields, on_switch),
	SCHED(waking, wakeup_fields, on_wakeup),
	SCHED(wakeup, wakeup_fields, on_wakeup),
	SCHED(wakeup_new, wakeup_fields, on_wakeup),
	SCHED(stat_runtime, runtime_fields, on_runtimes),
	SCHED(stat_runtime, runtime_fields, on_runtime),
	SCHED(stat_wait, delay_fields, on_delay),
	SCHED(stat_sleep, delay_fields, on_delay),
	SCHED(stat_iowait, delay_fields, on_delay),
	SCHED(stat_blocked, delay_fields, on_delay),
	SCHED(migrate_task, migrate_fields, on_migrate),
	SCHED(process_fork, fork_fields, on_fork),
	SCHED(process_exec, exec_fields, on_exec),
	SCHED(process_exit, process_fields, on_process),
	SCHED(process_exit, process_fields, on_group_exit),
	SCHED(process_free, process_fields, on_process),
	SCHED(process_wait, process_fields, on_wait),
	SCHED(wait_task, process_fields, on_process),
	SCHED(pi_setprio, boost_fields, on_boost),
	SCHED(kthread_stop, stop_fields, on_kthread_stop),
};

const struct lttng_typed_group lttng_sched_probes = { events, ARRAY_SIZE(events),
						      LTTNG_SOURCE_SYSTEM_WIDE };

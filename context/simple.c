// SPDX-License-Identifier: GPL-2.0-only
/* Reads the simple contexts of the current task and CPU, in any context. */
#include <linux/user_namespace.h>
#include <linux/utsname.h>

#include "base/clock.h"
#include "base/cgroup.h"
#include "base/source.h"
#include "base/task.h"
#include "compat/sched.h"
#include "context/context.h"
#include "context/simple.h"

#define HOSTNAME_LEN (__NEW_UTS_LEN + 1)
#define SYSCALL_LEN  64

static void read_number(void *value, struct lttng_frame *frame, unsigned long type)
{
	const struct task_struct *task = current, *parent;
	const struct pid_namespace *ns;
	s32 number;

	switch (type) {
	case LTTNG_CONTEXT_PID:
		number = task->tgid;
		break;
	case LTTNG_CONTEXT_TID:
		number = task->pid;
		break;
	case LTTNG_CONTEXT_VPID:
		number = lttng_task_vpid(task, PIDTYPE_TGID);
		break;
	case LTTNG_CONTEXT_VTID:
		number = lttng_task_vpid(task, PIDTYPE_PID);
		break;
	case LTTNG_CONTEXT_PPID:
		parent = lttng_task_parent(task);
		number = parent ? parent->tgid : 0;
		break;
	case LTTNG_CONTEXT_VPPID:
		parent = lttng_task_parent(task);
		number = parent ? lttng_task_pid_in(parent, PIDTYPE_TGID, lttng_task_pid_ns(task)) :
				  0;
		break;
	case LTTNG_CONTEXT_PRIO:
		number = lttng_prio(task->prio);
		break;
	case LTTNG_CONTEXT_NICE:
		number = task_nice(task);
		break;
	case LTTNG_CONTEXT_PID_NS:
		ns = lttng_task_pid_ns(task);
		number = ns ? ns->ns.inum : 0;
		break;
	case LTTNG_CONTEXT_USER_NS:
		number = current_user_ns()->ns.inum;
		break;
	default:
		number = raw_smp_processor_id();
	}
	lttng_put_u32(value, number);
}

static void read_flag(void *value, struct lttng_frame *frame, unsigned long type)
{
	bool irqs_on = frame->cpu->state & (LTTNG_STATE_IRQS_ON | LTTNG_STATE_IRQS_HELD);
	unsigned int flags = frame->source->flags;
	/*
	 * Our frame has disabled preemption once, and the tracepoint may have too. Neither counts.
	 */
	int own = (1 + !!(flags & LTTNG_SOURCE_PINNED)) * PREEMPT_DISABLE_OFFSET;
	u8 *flag = value;

	switch (type) {
	case LTTNG_CONTEXT_INTERRUPTIBLE:
		*flag = flags & LTTNG_SOURCE_REGS ? -1 : irqs_on;
		break;
	case LTTNG_CONTEXT_PREEMPTIBLE:
		*flag = irqs_on && preempt_count() <= own;
		break;
	case LTTNG_CONTEXT_NEED_RESCHEDULE:
		*flag = test_tsk_need_resched(current);
		break;
	default:
		*flag = !compat_migration_disabled(current);
	}
}

static void read_procname(void *value, struct lttng_frame *frame, unsigned long unused)
{
	memcpy(value, current->comm, TASK_COMM_LEN);
}

static void read_hostname(void *value, struct lttng_frame *frame, unsigned long unused)
{
	const struct nsproxy *proxy = READ_ONCE(current->nsproxy);

	if (proxy)
		memcpy(value, proxy->uts_ns->name.nodename, HOSTNAME_LEN);
	else
		memset(value, 0, HOSTNAME_LEN);
}

static void read_namespace(void *value, struct lttng_frame *frame, unsigned long kind)
{
	lttng_put_u32(value, lttng_namespace_number(READ_ONCE(current->nsproxy), kind));
}

/* The twelve are real, effective and saved; of the user, then the group; global, then virtual. */
static void read_id(void *value, struct lttng_frame *frame, unsigned long type)
{
	const struct cred *cred = current_cred();
	struct user_namespace *ns = type >= LTTNG_CONTEXT_VUID ? cred->user_ns : &init_user_ns;
	const kuid_t uids[] = { cred->uid, cred->euid, cred->suid };
	const kgid_t gids[] = { cred->gid, cred->egid, cred->sgid };
	unsigned int which = (type - LTTNG_CONTEXT_UID) % 6;

	lttng_put_u32(value, which < 3 ? from_kuid_munged(ns, uids[which]) :
					 from_kgid_munged(ns, gids[which - 3]));
}

static void read_cgroup_id(void *value, struct lttng_frame *frame, unsigned long unused)
{
	lttng_put_u32(value, lttng_task_cgroup_id(current));
}

static void read_timestamp(void *value, struct lttng_frame *frame, unsigned long unused)
{
	lttng_put_u64(value, lttng_clock());
}

static void read_syscall(void *value, struct lttng_frame *frame, unsigned long unused)
{
	const unsigned int sides = LTTNG_SOURCE_NATIVE_ENTRY | LTTNG_SOURCE_NATIVE_EXIT |
				   LTTNG_SOURCE_COMPAT_ENTRY | LTTNG_SOURCE_COMPAT_EXIT;

	strscpy_pad(value, frame->source->flags & sides ? frame->source->desc->alias : "",
		    SYSCALL_LEN);
}

/* checkpatch: ignore COMPLEX_MACRO: an initialiser cannot be put in parentheses */
#define CONTEXT(number, type, name, read) \
	[LTTNG_CONTEXT_##number] = { CTF_INT(type, name), read, LTTNG_CONTEXT_##number }
#define NAMESPACE(kind, name) \
	[LTTNG_CONTEXT_##kind##_NS] = { CTF_INT(u32, name), read_namespace, LTTNG_NS_##kind }

static const struct lttng_simple_context contexts[] = {
	CONTEXT(PID, s32, "pid", read_number),
	CONTEXT(TID, s32, "tid", read_number),
	CONTEXT(VPID, s32, "vpid", read_number),
	CONTEXT(VTID, s32, "vtid", read_number),
	CONTEXT(PPID, s32, "ppid", read_number),
	CONTEXT(VPPID, s32, "vppid", read_number),
	CONTEXT(PRIO, s32, "prio", read_number),
	CONTEXT(NICE, s32, "nice", read_number),
	CONTEXT(CPU_ID, s32, "cpu_id", read_number),
	CONTEXT(PID_NS, u32, "pid_ns", read_number),
	CONTEXT(USER_NS, u32, "user_ns", read_number),
	CONTEXT(INTERRUPTIBLE, s8, "interruptible", read_flag),
	CONTEXT(PREEMPTIBLE, u8, "preemptible", read_flag),
	CONTEXT(NEED_RESCHEDULE, u8, "need_reschedule", read_flag),
	CONTEXT(MIGRATABLE, u8, "migratable", read_flag),
	CONTEXT(UID, u32, "uid", read_id),
	CONTEXT(EUID, u32, "euid", read_id),
	CONTEXT(SUID, u32, "suid", read_id),
	CONTEXT(GID, u32, "gid", read_id),
	CONTEXT(EGID, u32, "egid", read_id),
	CONTEXT(SGID, u32, "sgid", read_id),
	CONTEXT(VUID, u32, "vuid", read_id),
	CONTEXT(VEUID, u32, "veuid", read_id),
	CONTEXT(VSUID, u32, "vsuid", read_id),
	CONTEXT(VGID, u32, "vgid", read_id),
	CONTEXT(VEGID, u32, "vegid", read_id),
	CONTEXT(VSGID, u32, "vsgid", read_id),
	NAMESPACE(CGROUP, "cgroup_ns"),
	NAMESPACE(IPC, "ipc_ns"),
	NAMESPACE(MNT, "mnt_ns"),
	NAMESPACE(NET, "net_ns"),
	NAMESPACE(UTS, "uts_ns"),
	NAMESPACE(TIME, "time_ns"),
	[LTTNG_CONTEXT_PROCNAME] = { CTF_TEXT("procname", TASK_COMM_LEN), read_procname },
	[LTTNG_CONTEXT_HOSTNAME] = { CTF_TEXT("hostname", HOSTNAME_LEN), read_hostname },
	[LTTNG_CGROUP_ID_INDEX] = { CTF_INT(u32, "cgroup_id"), read_cgroup_id },
};

/* A record has these in its header, so they are only for filters and captures. */
static const struct lttng_simple_context unrecorded[] = {
	{ CTF_INT(u64, "timestamp"), read_timestamp },
	{ CTF_TEXT("syscall", SYSCALL_LEN), read_syscall },
};

u32 lttng_simple_context_index(u32 type)
{
	if (type == TALLYTRACE_CONTEXT_CGROUP_ID)
		return LTTNG_CGROUP_ID_INDEX;
	return type < LTTNG_CGROUP_ID_INDEX ? type : U32_MAX;
}

const struct lttng_simple_context *lttng_simple_context(u32 index)
{
	const struct lttng_simple_context *context;

	if (index >= ARRAY_SIZE(contexts) || !contexts[index].read)
		return ERR_PTR(-EINVAL);
	context = &contexts[index];
	if ((index == LTTNG_CONTEXT_PREEMPTIBLE && !IS_ENABLED(CONFIG_PREEMPT_COUNT)) ||
	    (index == LTTNG_CGROUP_ID_INDEX && !IS_ENABLED(CONFIG_CGROUPS)) ||
	    (context->read == read_namespace && !lttng_namespace_known(context->arg)))
		return ERR_PTR(-ENOSYS);
	return context;
}

const struct lttng_simple_context *lttng_simple_context_named(const char *name)
{
	for (u32 index = 0; index < ARRAY_SIZE(contexts); index++)
		if (contexts[index].read && !strcmp(contexts[index].field.name, name))
			return IS_ERR(lttng_simple_context(index)) ? NULL : &contexts[index];
	for (size_t i = 0; i < ARRAY_SIZE(unrecorded); i++)
		if (!strcmp(unrecorded[i].field.name, name))
			return &unrecorded[i];
	return NULL;
}

u8 *lttng_simple_context_write(u32 index, struct lttng_frame *frame, u8 *out)
{
	const struct lttng_simple_context *context = &contexts[index];

	context->read(out, frame, context->arg);
	return out + ctf_fixed_size(&context->field);
}

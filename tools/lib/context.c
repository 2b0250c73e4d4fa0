// SPDX-License-Identifier: MIT
/* Translates between the names of contexts and LTTng's numbers for them. */
#include <string.h>

#include <tallytrace/abi.h>

#include "context.h"

static const char *const names[] = {
	[LTTNG_CONTEXT_PID] = "pid",
	[LTTNG_CONTEXT_PROCNAME] = "procname",
	[LTTNG_CONTEXT_PRIO] = "prio",
	[LTTNG_CONTEXT_NICE] = "nice",
	[LTTNG_CONTEXT_VPID] = "vpid",
	[LTTNG_CONTEXT_TID] = "tid",
	[LTTNG_CONTEXT_VTID] = "vtid",
	[LTTNG_CONTEXT_PPID] = "ppid",
	[LTTNG_CONTEXT_VPPID] = "vppid",
	[LTTNG_CONTEXT_HOSTNAME] = "hostname",
	[LTTNG_CONTEXT_CPU_ID] = "cpu_id",
	[LTTNG_CONTEXT_INTERRUPTIBLE] = "interruptible",
	[LTTNG_CONTEXT_PREEMPTIBLE] = "preemptible",
	[LTTNG_CONTEXT_NEED_RESCHEDULE] = "need_reschedule",
	[LTTNG_CONTEXT_MIGRATABLE] = "migratable",
	[LTTNG_CONTEXT_CALLSTACK_KERNEL] = "callstack_kernel",
	[LTTNG_CONTEXT_CALLSTACK_USER] = "callstack_user",
	[LTTNG_CONTEXT_CGROUP_NS] = "cgroup_ns",
	[LTTNG_CONTEXT_IPC_NS] = "ipc_ns",
	[LTTNG_CONTEXT_MNT_NS] = "mnt_ns",
	[LTTNG_CONTEXT_NET_NS] = "net_ns",
	[LTTNG_CONTEXT_PID_NS] = "pid_ns",
	[LTTNG_CONTEXT_USER_NS] = "user_ns",
	[LTTNG_CONTEXT_UTS_NS] = "uts_ns",
	[LTTNG_CONTEXT_UID] = "uid",
	[LTTNG_CONTEXT_EUID] = "euid",
	[LTTNG_CONTEXT_SUID] = "suid",
	[LTTNG_CONTEXT_GID] = "gid",
	[LTTNG_CONTEXT_EGID] = "egid",
	[LTTNG_CONTEXT_SGID] = "sgid",
	[LTTNG_CONTEXT_VUID] = "vuid",
	[LTTNG_CONTEXT_VEUID] = "veuid",
	[LTTNG_CONTEXT_VSUID] = "vsuid",
	[LTTNG_CONTEXT_VGID] = "vgid",
	[LTTNG_CONTEXT_VEGID] = "vegid",
	[LTTNG_CONTEXT_VSGID] = "vsgid",
	[LTTNG_CONTEXT_TIME_NS] = "time_ns",
};

#define CGROUP_ID "cgroup_id"

int tt_context_type(const char *name)
{
	if (!strcmp(name, CGROUP_ID))
		return TALLYTRACE_CONTEXT_CGROUP_ID;
	for (size_t type = 0; type < ARRAY_SIZE(names); type++) {
		if (names[type] && !strcmp(names[type], name))
			return (int)type;
	}
	return tt_fail(-ENOENT, "no context is called '%s'", name);
}

int tt_list_contexts(int (*visit)(const char *name, void *data), void *data)
{
	int result = 0;

	for (size_t type = 0; type < ARRAY_SIZE(names) && !result; type++) {
		if (names[type])
			result = visit(names[type], data);
	}
	return result ?: visit(CGROUP_ID, data);
}

// SPDX-License-Identifier: GPL-2.0-only
/* The state dump's events, and their order. */
#include <linux/cpu.h>
#include <linux/workqueue.h>

#include "base/part.h"
#include "probes/probes.h"
#include "probes/statedump/statedump.h"

#define TID	   CTF_INT(s32, "tid")
#define NS_NUMBER  CTF_INT(u32, "ns_inum")
#define FILE_TABLE CTF_HEX(u64, "file_table_address")

static const struct ctf_field process_fields[] = {
	TID,
	CTF_INT(s32, "pid"),
	CTF_INT(s32, "ppid"),
	CTF_TEXT("name", TASK_COMM_LEN),
	CTF_INT(s32, "type"),
	CTF_INT(s32, "mode"),
	CTF_INT(s32, "submode"),
	CTF_INT(s32, "status"),
	CTF_INT(u32, "cpu"),
	FILE_TABLE,
};

static const struct ctf_field pid_ns_fields[] = {
	TID,
	CTF_INT(s32, "vtid"),
	CTF_INT(s32, "vpid"),
	CTF_INT(s32, "vppid"),
	CTF_INT(s32, "ns_level"),
	NS_NUMBER,
};

static const struct ctf_field user_ns_fields[] = {
	TID, CTF_INT(u32, "vuid"), CTF_INT(u32, "vgid"), CTF_INT(s32, "ns_level"), NS_NUMBER,
};

static const struct ctf_field ns_fields[] = { TID, NS_NUMBER };

static const struct ctf_field file_fields[] = {
	FILE_TABLE,
	CTF_INT(s32, "fd"),
	CTF_INT(u32, "flags", .base = 8),
	CTF_HEX(u32, "fmode"),
	CTF_STR("filename"),
};

static const struct ctf_field interrupt_fields[] = {
	CTF_INT(u32, "irq"),
	CTF_STR("name"),
	CTF_STR("action"),
	TID,
};

static const struct ctf_field interface_fields[] = {
	CTF_STR("name"),
	CTF_INT(u32, "address_ipv4", .base = 16, .is_big_endian = true),
};

static const struct ctf_field block_fields[] = { CTF_INT(u32, "dev"), CTF_STR("diskname") };

#ifdef CONFIG_X86
static const struct ctf_field cpu_fields[] = {
	CTF_STR("architecture"),     CTF_INT(u16, "cpu_id"),  CTF_STR("vendor"),
	CTF_INT(u8, "family"),	     CTF_INT(u8, "model"),    CTF_STR("model_name"),
	CTF_INT(u16, "physical_id"), CTF_INT(u16, "core_id"), CTF_INT(u16, "cores"),
};
#endif

#define DUMP(name, fields) LTTNG_DESC("lttng_statedump_" name, fields)

static const struct lttng_event_desc descs[LTTNG_NR_DUMP_EVENTS] = {
	[LTTNG_DUMP_START] = { "lttng_statedump_start" },
	[LTTNG_DUMP_END] = { "lttng_statedump_end" },
	[LTTNG_DUMP_PROCESS] = DUMP("process_state", process_fields),
	[LTTNG_DUMP_PID_NS] = DUMP("process_pid_ns", pid_ns_fields),
	[LTTNG_DUMP_USER_NS] = DUMP("process_user_ns", user_ns_fields),
	[LTTNG_DUMP_NAMESPACE + LTTNG_NS_CGROUP] = DUMP("process_cgroup_ns", ns_fields),
	[LTTNG_DUMP_NAMESPACE + LTTNG_NS_IPC] = DUMP("process_ipc_ns", ns_fields),
	[LTTNG_DUMP_NAMESPACE + LTTNG_NS_MNT] = DUMP("process_mnt_ns", ns_fields),
	[LTTNG_DUMP_NAMESPACE + LTTNG_NS_NET] = DUMP("process_net_ns", ns_fields),
	[LTTNG_DUMP_NAMESPACE + LTTNG_NS_UTS] = DUMP("process_uts_ns", ns_fields),
	[LTTNG_DUMP_NAMESPACE + LTTNG_NS_TIME] = DUMP("process_time_ns", ns_fields),
	[LTTNG_DUMP_FILE] = DUMP("file_descriptor", file_fields),
	[LTTNG_DUMP_INTERRUPT] = DUMP("interrupt", interrupt_fields),
	[LTTNG_DUMP_INTERFACE] = DUMP("network_interface", interface_fields),
	[LTTNG_DUMP_BLOCK_DEVICE] = DUMP("block_device", block_fields),
#ifdef CONFIG_X86
	[LTTNG_DUMP_CPU] = DUMP("cpu_topology", cpu_fields),
#endif
};

struct lttng_source lttng_dump_sources[LTTNG_NR_DUMP_EVENTS];

static long do_nothing(void *unused)
{
	return 0;
}

/* Viewers learn what each CPU runs from a context switch, and expect one before the end. */
static void schedule_everywhere(void)
{
	unsigned int cpu;

	cpus_read_lock();
	for_each_online_cpu(cpu)
		work_on_cpu(cpu, do_nothing, NULL);
	cpus_read_unlock();
}

int lttng_statedump(const struct lttng_session *session)
{
	int ret;

	lockdep_assert_not_held(&lttng_lock);
	lttng_trace_to(&session->scope, &lttng_dump_sources[LTTNG_DUMP_START], NULL, 0);
	ret = lttng_dump_tasks(session) ?: lttng_dump_devices(session);
	/* The end event says that the dump is whole. */
	if (!ret && lttng_dump_wanted(LTTNG_DUMP_END)) {
		schedule_everywhere();
		lttng_trace_to(&session->scope, &lttng_dump_sources[LTTNG_DUMP_END], NULL, 0);
	}
	return ret;
}

static int __init statedump_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(descs); i++) {
		lttng_dump_sources[i].desc = &descs[i];
		lttng_dump_sources[i].flags = LTTNG_SOURCE_TRACEPOINT | LTTNG_SOURCE_TARGETED |
					      LTTNG_SOURCE_SYSTEM_WIDE;
	}
	lttng_sources_register(lttng_dump_sources, ARRAY_SIZE(descs));
	return 0;
}

static void statedump_exit(void)
{
	lttng_sources_unregister(lttng_dump_sources, ARRAY_SIZE(descs));
}

LTTNG_PART(statedump, statedump_init, statedump_exit);

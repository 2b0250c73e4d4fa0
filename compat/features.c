// SPDX-License-Identifier: GPL-2.0-only
/*
 * compat/generate compiles this file once for each TRY_NAME, and defines COMPAT_NAME
 * in generated/features.h if that works. It is never linked.
 */
/* checkpatch: ignore SPACING: __has_include() takes the name of a header */

#ifdef TRY_VM_FLAGS_MOD
#include <linux/mm.h>
static void *probe = vm_flags_mod;
#endif

#ifdef TRY_COPY_SPLICE_READ
#include <linux/fs.h>
static void *probe = copy_splice_read;
#endif

#ifdef TRY_ARM_CYCLE_INDEX
#include <linux/perf/arm_pmu.h>
#include <linux/perf/arm_pmuv3.h>
static int probe = ARMV8_PMU_CYCLE_IDX;
#endif

#ifdef TRY_CPUID_API
#include <asm/cpuid/api.h>
#endif

#ifdef TRY_UPROBE_HANDLE
#include <linux/uprobes.h>
static void *probe = uprobe_unregister_nosync;
#endif

#ifdef TRY_UPROBE_COOKIE
#include <linux/uprobes.h>
static int handler(struct uprobe_consumer *self, struct pt_regs *regs, __u64 *data);
static struct uprobe_consumer probe = { .handler = handler };
#endif

#ifdef TRY_DISK_LIMITS
#include <linux/blkdev.h>
static struct gendisk *probe(void)
{
	return blk_alloc_disk(NULL, NUMA_NO_NODE);
}
#endif

#ifdef TRY_GET_NR_IRQS
#include <linux/irqnr.h>
static void *probe = irq_get_nr_irqs;
#endif

#ifdef TRY_STRIP_USER_PAC
#include <linux/sched.h>
#include <asm/pointer_auth.h>
static unsigned long probe(unsigned long address)
{
	return ptrauth_strip_user_insn_pac(address);
}
#endif

#ifdef TRY_PREEMPTIBLE_SYSCALL_PROBES
#include <linux/tracepoint.h>
static void *probe = tracepoint_is_faultable;
#endif

#ifdef TRY_DEFAULT_WQ
#include <linux/workqueue.h>
static void *probe = &system_dfl_wq;
#endif

#ifdef TRY_HRTIMER_SETUP
#include <linux/hrtimer.h>
static void *probe = hrtimer_setup;
#endif

#ifdef TRY_APIC_CALLS
#include <asm/apic.h>
static void *probe = __apic_send_IPI_mask;
#endif

#ifdef TRY_TASK_THROTTLED
#include <linux/sched.h>
static bool probe(const struct task_struct *task)
{
	return task->throttled;
}
#endif

#ifdef TRY_GROUP_THROTTLED
#include <linux/cgroup.h>
static bool probe(const struct sched_entity *group, const struct cgroup *cgroup)
{
	return group->parent->on_rq && group->runnable_weight && cgroup->ancestors[group->depth] &&
	       cgroup_subsys_on_dfl(cpu_cgrp_subsys);
}
#endif

/*
 * Only hypervisors use these, so a kernel may stop giving them to all modules. Each line gives
 * COMPAT_EXPORTS_name if this one does.
 *
 * Exported? pvclock_gtod_register_notifier
 * Exported? pvclock_gtod_unregister_notifier
 */
#ifdef TRY_TIMEKEEPER
#include <linux/pvclock_gtod.h>
#include <linux/timekeeper_internal.h>
static u64 probe(const struct timekeeper *keeper)
{
	const struct tk_read_base *base = &keeper->tkr_mono;

	pvclock_gtod_register_notifier(NULL);
#ifdef CONFIG_X86
	if (base->clock->vdso_clock_mode == VDSO_CLOCKMODE_TSC)
#else
	if (base->clock->vdso_clock_mode == VDSO_CLOCKMODE_ARCHTIMER_NOCOMPAT)
#endif
		return base->base +
		       ((base->cycle_last * base->mult + base->xtime_nsec) >> base->shift);
	return 0;
}
#endif

#ifdef LIST_TRACEPOINTS
#include <trace/events/irq.h>
#include <trace/events/power.h>
#include <trace/events/sched.h>
#include <trace/events/syscalls.h>
#include <trace/events/task.h>
#include <trace/events/timer.h>
#ifdef CONFIG_BLOCK
#include <trace/events/block.h>
#endif
#ifdef CONFIG_CGROUPS
#include <linux/cgroup.h>
#include <trace/events/cgroup.h>
#endif
#ifdef CONFIG_X86_LOCAL_APIC
#include <asm/trace/irq_vectors.h>
#endif
#ifdef CONFIG_NET
#include <trace/events/net.h>
#endif
#endif

#if defined(LIST_SYSCALLS_32) && defined(CONFIG_COMPAT)
#if __has_include(<asm/unistd_32.h>)
#include <asm/unistd_32.h>
#elif __has_include(<asm/unistd32.h>)
#include <asm/unistd32.h>
#endif
#endif

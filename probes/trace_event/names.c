// SPDX-License-Identifier: GPL-2.0-only
/* Gives trace events the names that lttng-modules gives them, which viewers rely on. */
#include <linux/kernel.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "probes/trace_event/names.h"

/* In a trace system, a name that starts with @from starts with @to instead. The first fit wins. */
static const struct renaming {
	const char *system;
	const char *from;
	const char *to;
} renamings[] = {
	{ "asoc", "snd_soc_", "asoc_snd_soc_" },
	{ "compaction", "mm_compaction_", "compaction_" },
	{ "exceptions", "", "x86_exceptions_" },
	{ "irq", "softirq_", "irq_softirq_" },
	{ "irq_vectors", "", "x86_irq_vectors_" },
	{ "kmem", "kmem_", "kmem_" },
	{ "kmem", "", "kmem_" },
	{ "kvmmmu", "kvm_mmu_", "kvm_mmu_" },
	{ "kvmmmu", "", "kvm_mmu_" },
	{ "net", "napi_gro_", "net_napi_gro_" },
	{ "net", "netif_", "net_if_" },
	{ "power", "power_", "power_" },
	{ "power", "", "power_" },
	{ "preemptirq", "", "preemptirq_" },
	{ "printk", "", "printk_" },
	{ "skb", "consume_skb", "skb_consume" },
	{ "skb", "kfree_skb", "skb_kfree" },
	{ "timer", "hrtimer_", "timer_hrtimer_" },
	{ "timer", "itimer_", "timer_itimer_" },
	{ "vmscan", "mm_shrink_slab_", "mm_vmscan_shrink_slab_" },
	{ "writeback", "balance_dirty_pages", "writeback_balance_dirty_pages" },
	{ "writeback", "bdi_dirty_ratelimit", "writeback_bdi_dirty_ratelimit" },
	{ "writeback", "global_dirty_state", "writeback_global_dirty_state" },
	{ "writeback", "wbc_writepage", "writeback_wbc_writepage" },
};

/* The system "kvm" has events of every architecture's, which keep their names, and x86's own. */
static bool is_x86_kvm(const char *system, const char *name)
{
	static const char *const common[] = {
		"kvm_userspace_exit",
		"kvm_set_irq",
		"kvm_ioapic_",
		"kvm_msi_set_irq",
		"kvm_ack_irq",
		"kvm_mmio",
		"kvm_fpu",
		"kvm_age_",
		"kvm_try_async_get_page",
		"kvm_async_pf_",
	};

	if (!IS_ENABLED(CONFIG_X86) || strcmp(system, "kvm") || !str_has_prefix(name, "kvm_"))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(common); i++)
		if (str_has_prefix(name, common[i]))
			return false;
	return true;
}

char *lttng_event_name(const char *system, const char *name)
{
	if (is_x86_kvm(system, name))
		return kasprintf(GFP_KERNEL, "kvm_x86_%s", name + strlen("kvm_"));
	for (const struct renaming *row = renamings; row < renamings + ARRAY_SIZE(renamings); row++)
		if (!strcmp(system, row->system) && !strncmp(name, row->from, strlen(row->from)))
			return kasprintf(GFP_KERNEL, "%s%s", row->to, name + strlen(row->from));
	return kstrdup(name, GFP_KERNEL);
}

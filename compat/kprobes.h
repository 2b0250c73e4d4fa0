/* SPDX-License-Identifier: GPL-2.0-only */
/* Return addresses under kretprobes, which kernels keep in one of two lists. */
#ifndef TALLYTRACE_COMPAT_KPROBES_H
#define TALLYTRACE_COMPAT_KPROBES_H

#include <linux/kprobes.h>

/*
 * In a kretprobe's entry handler: where the function will return to. Another return probe
 * on it, or on one that jumped to it, has put a trampoline there and kept the address.
 */
static inline unsigned long compat_true_return_address(struct pt_regs *regs)
{
#ifdef CONFIG_ARM64
	unsigned long address = procedure_link_pointer(regs), frame = frame_pointer(regs);
#else
	unsigned long address = regs_get_kernel_stack_nth(regs, 0);
	unsigned long frame = kernel_stack_pointer(regs);
#endif
#ifdef CONFIG_KRETPROBE_ON_RETHOOK
	const struct rethook_node *earlier;

	llist_for_each_entry(earlier, current->rethooks.first, llist) {
		if (earlier->frame != frame)
			break;
		address = earlier->ret_addr;
	}
#else
	const struct kretprobe_instance *earlier;

	llist_for_each_entry(earlier, current->kretprobe_instances.first, llist) {
		if ((unsigned long)earlier->fp != frame)
			break;
		address = (unsigned long)earlier->ret_addr;
	}
#endif
	return address;
}

#endif

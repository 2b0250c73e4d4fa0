/* SPDX-License-Identifier: GPL-2.0-only */
/* One way to register a uprobe, over the kernel's several. */
#ifndef TALLYTRACE_COMPAT_UPROBES_H
#define TALLYTRACE_COMPAT_UPROBES_H

#include <linux/uprobes.h>

#include "generated/features.h"

struct compat_uprobe {
	struct uprobe_consumer consumer;
	struct uprobe *handle;
	struct inode *inode;
	loff_t offset;
	void (*hit)(struct compat_uprobe *uprobe, struct pt_regs *regs);
	/* NULL unless returns are probed too. @function is the address that was hit. */
	void (*returned)(struct compat_uprobe *uprobe, unsigned long function,
			 struct pt_regs *regs);
};

#ifdef COMPAT_UPROBE_COOKIE
static inline int compat_uprobe_hit(struct uprobe_consumer *self, struct pt_regs *regs, u64 *data)
#else
static inline int compat_uprobe_hit(struct uprobe_consumer *self, struct pt_regs *regs)
#endif
{
	struct compat_uprobe *uprobe = container_of(self, struct compat_uprobe, consumer);

	uprobe->hit(uprobe, regs);
	return 0;
}

#ifdef COMPAT_UPROBE_COOKIE
static inline int compat_uprobe_returned(struct uprobe_consumer *self, unsigned long function,
					 struct pt_regs *regs, u64 *data)
#else
static inline int compat_uprobe_returned(struct uprobe_consumer *self, unsigned long function,
					 struct pt_regs *regs)
#endif
{
	struct compat_uprobe *uprobe = container_of(self, struct compat_uprobe, consumer);

	uprobe->returned(uprobe, function, regs);
	return 0;
}

static inline int compat_uprobe_register(struct compat_uprobe *uprobe)
{
	uprobe->consumer.handler = compat_uprobe_hit;
	uprobe->consumer.ret_handler = uprobe->returned ? compat_uprobe_returned : NULL;
#ifdef COMPAT_UPROBE_HANDLE
	uprobe->handle = uprobe_register(uprobe->inode, uprobe->offset, 0, &uprobe->consumer);
	return PTR_ERR_OR_ZERO(uprobe->handle);
#else
	return uprobe_register(uprobe->inode, uprobe->offset, &uprobe->consumer);
#endif
}

/* Its handler may be running until compat_uprobes_sync(). */
static inline void compat_uprobe_unregister(struct compat_uprobe *uprobe)
{
#ifdef COMPAT_UPROBE_HANDLE
	uprobe_unregister_nosync(uprobe->handle, &uprobe->consumer);
#else
	uprobe_unregister(uprobe->inode, uprobe->offset, &uprobe->consumer);
#endif
}

static inline void compat_uprobes_sync(void)
{
#ifdef COMPAT_UPROBE_HANDLE
	uprobe_unregister_sync();
#endif
}

#endif

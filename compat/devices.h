/* SPDX-License-Identifier: GPL-2.0-only */
/* Counting interrupts and allocating a disk, for the state dump. */
#ifndef TALLYTRACE_COMPAT_DEVICES_H
#define TALLYTRACE_COMPAT_DEVICES_H

#include <linux/blkdev.h>
#include <linux/irqnr.h>

#include "generated/features.h"

static inline unsigned int compat_nr_irqs(void)
{
#ifdef COMPAT_GET_NR_IRQS
	return irq_get_nr_irqs();
#else
	return nr_irqs;
#endif
}

#ifdef CONFIG_BLOCK
/* Fails with NULL or with an error pointer. */
static inline struct gendisk *compat_alloc_disk(void)
{
#ifdef COMPAT_DISK_LIMITS
	return blk_alloc_disk(NULL, NUMA_NO_NODE);
#else
	return blk_alloc_disk(NUMA_NO_NODE);
#endif
}
#endif

#endif

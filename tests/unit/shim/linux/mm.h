/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHIM_LINUX_MM_H
#define SHIM_LINUX_MM_H

/* Tiny, so that a packet of a few records still spans several. */
#define PAGE_SIZE	 64UL
#define PAGE_ALIGN(size) (((size) + PAGE_SIZE - 1) & -PAGE_SIZE)

#endif

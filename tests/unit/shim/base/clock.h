/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHIM_BASE_CLOCK_H
#define SHIM_BASE_CLOCK_H

#include <linux/types.h>

/* The test provides the clock. */
u64 lttng_clock(void);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Setting up an hrtimer, which newer kernels do in one call. */
#ifndef TALLYTRACE_COMPAT_HRTIMER_H
#define TALLYTRACE_COMPAT_HRTIMER_H

#include <linux/hrtimer.h>

#include "generated/features.h"

static inline void compat_hrtimer_setup(struct hrtimer *timer,
					enum hrtimer_restart (*function)(struct hrtimer *),
					enum hrtimer_mode mode)
{
#ifdef COMPAT_HRTIMER_SETUP
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, mode);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, mode);
	timer->function = function;
#endif
}

#endif

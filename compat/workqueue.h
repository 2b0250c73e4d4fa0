/* SPDX-License-Identifier: GPL-2.0-only */
/* The unbound system work queue, which newer kernels have renamed. */
#ifndef TALLYTRACE_COMPAT_WORKQUEUE_H
#define TALLYTRACE_COMPAT_WORKQUEUE_H

#include <linux/workqueue.h>

#include "generated/features.h"

/* Its work runs on any housekeeping CPU. */
#ifdef COMPAT_DEFAULT_WQ
#define compat_unbound_wq system_dfl_wq
#else
#define compat_unbound_wq system_unbound_wq
#endif

#endif

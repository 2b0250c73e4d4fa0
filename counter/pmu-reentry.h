/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps a probe inside a PMU driver's read from making that read retry for ever. */
#ifndef TALLYTRACE_COUNTER_PMU_REENTRY_H
#define TALLYTRACE_COUNTER_PMU_REENTRY_H

#include "base/frame.h"

/* With interrupts off, before each such call from a probe. False if it must be left out. */
bool lttng_may_call_pmu(struct lttng_frame *frame);

#endif

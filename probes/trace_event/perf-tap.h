/* SPDX-License-Identifier: GPL-2.0-only */
/* The one perf event per CPU that receives the records of all general-path events. */
#ifndef TALLYTRACE_PROBES_TRACE_EVENT_PERF_TAP_H
#define TALLYTRACE_PROBES_TRACE_EVENT_PERF_TAP_H

#include <linux/perf_event.h>

/* Under lttng_lock. Points @call's records at @handler, which is the same for all. */
int lttng_carrier_get(struct trace_event_call *call, perf_overflow_handler_t handler);
/* @call's probe must be unregistered; it may still be running. */
void lttng_carrier_put(void);
void lttng_carrier_init(void);

#endif

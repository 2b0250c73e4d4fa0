/* SPDX-License-Identifier: GPL-2.0-only */
/* The perf tap is the one perf event per CPU that receives the records of all trace events. */
#ifndef TALLYTRACE_PROBES_TRACE_EVENT_PERF_TAP_H
#define TALLYTRACE_PROBES_TRACE_EVENT_PERF_TAP_H

#include <linux/perf_event.h>

/* Under lttng_lock. Points @call's records at @handler, which is the same for all. */
int lttng_perf_tap_get(struct trace_event_call *call, perf_overflow_handler_t handler);
/* @call's probe must be unregistered; it may still be running. */
void lttng_perf_tap_put(void);
void lttng_perf_tap_init(void);

#endif

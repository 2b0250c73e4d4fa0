/* SPDX-License-Identifier: GPL-2.0-only */
/* A trace event that never fires. probes/trace_event/perf-tap.c wants only its list of perf events. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM tallytrace

#if !defined(TALLYTRACE_PROBES_TRACE_EVENT_PERF_TAP_EVENT_H) || defined(TRACE_HEADER_MULTI_READ)
#define TALLYTRACE_PROBES_TRACE_EVENT_PERF_TAP_EVENT_H

#include <linux/tracepoint.h>

/* clang-format off */
TRACE_EVENT(tallytrace_carrier,
	    TP_PROTO(int unused),
	    TP_ARGS(unused),
	    TP_STRUCT__entry(__field(int, unused)),
	    TP_fast_assign(__entry->unused = unused;),
	    TP_printk("%d", __entry->unused));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH probes/trace_event
#define TRACE_INCLUDE_FILE perf-tap-event
/* clang-format on */
#include <trace/define_trace.h>

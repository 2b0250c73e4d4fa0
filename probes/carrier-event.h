/* SPDX-License-Identifier: GPL-2.0-only */
/* A trace event that never fires. probes/carrier.c wants only its list of perf events. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM tallytrace

#if !defined(TALLYTRACE_PROBES_CARRIER_EVENT_H) || defined(TRACE_HEADER_MULTI_READ)
#define TALLYTRACE_PROBES_CARRIER_EVENT_H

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
#define TRACE_INCLUDE_PATH probes
#define TRACE_INCLUDE_FILE carrier-event
/* clang-format on */
#include <trace/define_trace.h>

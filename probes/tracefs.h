/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TALLYTRACE_PROBES_TRACEFS_H
#define TALLYTRACE_PROBES_TRACEFS_H

#include <linux/types.h>

struct trace_event_call;

/*
 * Calls @visit for the trace events that are built into the kernel, until it fails:
 * for those of the system "syscalls", or for all the others.
 */
int lttng_walk_builtin_events(bool syscalls, int (*visit)(struct trace_event_call *call));

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Lists the kernel's trace events. */
#ifndef TALLYTRACE_PROBES_TRACEFS_H
#define TALLYTRACE_PROBES_TRACEFS_H

#include <linux/types.h>

struct trace_event_call;

/*
 * Calls @visit for the trace events of the kernel and its modules, until it fails: for the
 * kernel's own in the system "syscalls", or for those of the other systems.
 */
int lttng_walk_events(bool syscalls, int (*visit)(struct trace_event_call *call));

#endif

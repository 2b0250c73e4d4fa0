/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of trace events. */
#ifndef TALLYTRACE_PROBES_TRACE_EVENT_NAMES_H
#define TALLYTRACE_PROBES_TRACE_EVENT_NAMES_H

/* LTTng's name for the kernel's event, or the kernel's if it has none. Free it with kfree(). */
char *lttng_event_name(const char *system, const char *name);

#endif

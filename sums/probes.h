/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes that keep sums up to date. Each group is attached only while some sums need it. */
#ifndef TALLYTRACE_SUMS_PROBES_H
#define TALLYTRACE_SUMS_PROBES_H

#include <linux/stddef.h>
#include <linux/types.h>

struct lttng_sums_probe {
	const char *tracepoint; /* NULL after a group's last */
	void *function; /* NULL if it does not fit this kernel */
	void *data;
	bool optional; /* a kernel may be configured without the tracepoint */
};

/* Switches and interrupts; system calls; wake-ups. */
extern const struct lttng_sums_probe lttng_running_probes[], lttng_call_probes[],
	lttng_delay_probes[];

/* In any context but an NMI: the cgroup, the ids or the scope of the current task has changed. */
void lttng_sums_refresh(void *unused);

#endif

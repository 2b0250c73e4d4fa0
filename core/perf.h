/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps a pinned perf event open on every online CPU: a counter, a sampler or the
 * general path's carrier. Hotplug callbacks cannot create or release perf events,
 * which takes the hotplug lock. They only stop using one, and a work item brings
 * the events in line with the CPUs.
 */
#ifndef TALLYTRACE_CORE_PERF_H
#define TALLYTRACE_CORE_PERF_H

#include <linux/perf_event.h>

/* Why a CPU has no event. The numbers are recorded in traces. */
enum lttng_gap_reason {
	LTTNG_GAP_OFFLINE,
	LTTNG_GAP_SUSPEND,
	LTTNG_GAP_FAILED, /* it could not be opened */
	LTTNG_GAP_STOPPED, /* perf took it off the PMU */
	LTTNG_GAP_OTHER_PMU, /* its named PMU does not serve this CPU */
	LTTNG_GAP_NO_MEMORY, /* for a thread's totals */
};

struct lttng_frame;
struct lttng_perf;

/* Both run on the event's CPU with interrupts off. @stopped may come twice in a row. */
struct lttng_perf_ops {
	void (*started)(struct lttng_perf *perf, struct perf_event *event);
	void (*stopped)(struct lttng_perf *perf, enum lttng_gap_reason reason, int error);
};

struct lttng_perf_cpu {
	struct perf_event *event; /* under the keeper's mutex */
	bool running; /* between @started and @stopped; written on its CPU */
	int error; /* of the last attempt to open */
};

/* The owner sets the first five, and zeroes the rest. */
struct lttng_perf {
	struct perf_event_attr attr;
	perf_overflow_handler_t handler; /* its context is this structure */
	const struct lttng_perf_ops *ops; /* may be NULL */
	const char *label; /* for messages: "counter perf_cpu_cycles" */
	bool some_cpus; /* a CPU that the PMU does not serve is no error */

	struct lttng_perf_cpu __percpu *cpus;
	struct list_head node;
};

/* All or nothing. Neither may be called with the hotplug lock held. */
int lttng_perf_open(struct lttng_perf *perf);
void lttng_perf_close(struct lttng_perf *perf);
/* Asks for a look at events that have stopped. In any context. */
void lttng_perf_kick(const struct lttng_frame *frame);

int lttng_perf_init(void);
void lttng_perf_exit(void);

#endif

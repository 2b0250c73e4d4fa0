/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A per-CPU event keeps a pinned perf event open on every online CPU, for a counter, a sampler or
 * the perf tap. Hotplug callbacks cannot create or release perf events, because that takes the
 * hotplug lock. They only stop using one, and a work item then opens and releases what is needed.
 */
#ifndef TALLYTRACE_COUNTER_CPU_EVENT_H
#define TALLYTRACE_COUNTER_CPU_EVENT_H

#include <linux/perf_event.h>

#include "counter/gap.h"

struct lttng_frame;
struct lttng_cpu_event;

/* Both run on the event's CPU with interrupts off. @stopped may come twice in a row. */
struct lttng_cpu_event_ops {
	void (*started)(struct lttng_cpu_event *cpu_event, struct perf_event *event);
	void (*stopped)(struct lttng_cpu_event *cpu_event, enum lttng_gap_reason reason, int error);
};

struct lttng_cpu_event_state {
	struct perf_event *event; /* under open_lock */
	bool running; /* between @started and @stopped; written on its CPU */
	int error; /* of the last attempt to open */
};

/* The owner sets the first seven, and zeroes the rest. */
struct lttng_cpu_event {
	struct perf_event_attr attr;
	perf_overflow_handler_t handler; /* its context is this structure */
	const struct lttng_cpu_event_ops *ops; /* may be NULL */
	const char *label; /* for messages: "counter perf_cpu_cycles" */
	bool some_cpus; /* a CPU that lacks it is no error, if another has it */
	bool any_core; /* a raw event that is meant for every kind of core */
	bool prefer_host; /* leave out KVM's guests, if the PMU can */

	struct lttng_cpu_event_state __percpu *cpus;
	struct list_head node;
};

bool lttng_pmu_lacks_interrupt(const struct perf_event *event);

/* All or nothing. Neither may be called with the hotplug lock held. */
int lttng_cpu_event_open(struct lttng_cpu_event *cpu_event);
void lttng_cpu_event_close(struct lttng_cpu_event *cpu_event);
/* Has the work item reopen the events that have stopped. It may be called in any context. */
void lttng_cpu_events_repair_soon(const struct lttng_frame *frame);

#endif

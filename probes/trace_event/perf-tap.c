// SPDX-License-Identifier: GPL-2.0-only
/*
 * Releasing a tracepoint's perf event takes tens of milliseconds, so there is not one
 * for each. Every event's perf probe is instead given a private trace_event_call that
 * points at the list of a trace event of our own, and we put one perf event on that.
 */
#include <linux/trace_events.h>

#include "counter/cpu-event.h"
#include "base/refusal.h"
#include "lttng-events.h"
#include "probes/trace_event/perf-tap.h"

#define CREATE_TRACE_POINTS
#include "probes/trace_event/perf-tap-event.h"

static struct lttng_cpu_event tap = {
	.attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(struct perf_event_attr),
		.sample_period = 1,
		/* With the period in each sample, perf never throttles. */
		.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD,
	},
	.label = "the perf event that receives trace events",
};

/*
 * perf frees the list with its last event, and the tap's events close on hotplug. This disabled
 * event keeps the list alive meanwhile.
 */
static struct perf_event *keepalive;
static unsigned int users;

/* Every perf event on the list gets every record, so nobody else may open one. */
static int permit_only_the_tap(struct trace_event_call *call, struct perf_event *event)
{
	return event->overflow_handler_context == &tap ? 0 : -EPERM;
}

static int open_keepalive(void)
{
	struct perf_event_attr attr = tap.attr;
	unsigned int cpu;

	attr.disabled = true;
	keepalive = ERR_PTR(-ENODEV);
	for_each_online_cpu(cpu)
		if (keepalive == ERR_PTR(-ENODEV))
			keepalive = perf_event_create_kernel_counter(&attr, cpu, NULL, tap.handler,
								     &tap);
	if (IS_ERR(keepalive))
		return lttng_refuse(PTR_ERR(keepalive), "cannot open %s (error %ld)", tap.label,
				    PTR_ERR(keepalive));
	return 0;
}

static int open_tap(perf_overflow_handler_t handler)
{
	int ret;

	tap.attr.config = event_tallytrace_carrier.event.type;
	tap.handler = handler;
	ret = open_keepalive();
	if (ret)
		return ret;
	ret = lttng_cpu_event_open(&tap);
	if (ret)
		perf_event_release_kernel(keepalive);
	return ret;
}

int lttng_perf_tap_get(struct trace_event_call *call, perf_overflow_handler_t handler)
{
	int ret = users ? 0 : open_tap(handler);

	lockdep_assert_held(&lttng_lock);
	if (ret)
		return ret;
	users++;
	call->perf_events = event_tallytrace_carrier.perf_events;
	return 0;
}

void lttng_perf_tap_put(void)
{
	lockdep_assert_held(&lttng_lock);
	if (--users)
		return;
	lttng_cpu_event_close(&tap);
	/* This waits for running probes before it frees the list. */
	perf_event_release_kernel(keepalive);
}

void __init lttng_perf_tap_init(void)
{
	event_tallytrace_carrier.perf_perm = permit_only_the_tap;
	event_tallytrace_carrier.flags |= TRACE_EVENT_FL_IGNORE_ENABLE;
}

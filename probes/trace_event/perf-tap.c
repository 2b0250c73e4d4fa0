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
	.label = "the perf event that carries tracepoints",
};

/* perf frees the list with its last event. This one never runs, and outlives hotplug. */
static struct perf_event *anchor;
static unsigned int users;

/* Every perf event on the list gets every record. */
static int admit_only_us(struct trace_event_call *call, struct perf_event *event)
{
	return event->overflow_handler_context == &tap ? 0 : -EPERM;
}

static int open_anchor(void)
{
	struct perf_event_attr attr = tap.attr;
	unsigned int cpu;

	attr.disabled = true;
	anchor = ERR_PTR(-ENODEV);
	for_each_online_cpu(cpu)
		if (anchor == ERR_PTR(-ENODEV))
			anchor = perf_event_create_kernel_counter(&attr, cpu, NULL, tap.handler,
								  &tap);
	if (IS_ERR(anchor))
		return lttng_refuse(PTR_ERR(anchor), "cannot open %s (error %ld)", tap.label,
				    PTR_ERR(anchor));
	return 0;
}

static int open_tap(perf_overflow_handler_t handler)
{
	int ret;

	tap.attr.config = event_tallytrace_carrier.event.type;
	tap.handler = handler;
	ret = open_anchor();
	if (ret)
		return ret;
	ret = lttng_cpu_event_open(&tap);
	if (ret)
		perf_event_release_kernel(anchor);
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
	perf_event_release_kernel(anchor);
}

void __init lttng_perf_tap_init(void)
{
	event_tallytrace_carrier.perf_perm = admit_only_us;
	event_tallytrace_carrier.flags |= TRACE_EVENT_FL_IGNORE_ENABLE;
}

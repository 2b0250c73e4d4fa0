/* SPDX-License-Identifier: MIT */
/* What is known of a trace besides its events. */
#ifndef TALLYTRACE_TRACE_FACTS_H
#define TALLYTRACE_TRACE_FACTS_H

#include <stdbool.h>
#include <stdint.h>

#include "trace/event.h"
#include "trace/metrics.h"
#include "trace/stored-manifest.h"
#include "util/cpus.h"

#define LINUX_VERSION(major, minor) ((major) << 8 | (minor))

struct trace_facts {
	struct metrics metrics;
	uint64_t at_switch; /* the metrics whose totals move only in sched_switch */
	bool has[EVENT_KINDS]; /* the charged channel can hold this kind */
	bool has_cgroups; /* its events tell their thread's cgroup */
	uint64_t clock_offset; /* from 1970 to the zero of the events' times; or 0 */
	bool has_switch_stacks; /* its sched_switch can hold stacks */
	char *host, *kernel, *tracer;
	unsigned int kernel_version; /* as by LINUX_VERSION(); the highest if it is not known */
	struct stored_manifest manifest;
	bool lacks_stream; /* all of some stream is known to be missing */
	uint64_t late_start; /* before this time, some CPU's events were overwritten */
	/* The rest changes while the trace is read. */
	uint64_t discarded_events, discarded_packets, left_out;
	bool losses_fell; /* a stream's count of them went down, so those two are lower bounds */
	bool cut; /* the end of some stream is missing */
	bool has_stream[CPUS_MAX]; /* by CPU, in any channel */
};

void trace_facts_clear(struct trace_facts *facts);

#endif

// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading the tracer. */
#include <linux/module.h>

#include "abi/abi.h"
#include "base/deferred.h"
#include "base/version.h"
#include "counter/cpu-event.h"
#include "counter/pmu-reentry.h"
#include "counter/read.h"
#include "lttng-events.h"
#include "module/stub.h"
#include "probes/probes.h"
#include "ring/set.h"

/* Each part needs those before it. The way in for users comes last. */
static const struct part {
	int (*init)(void);
	void (*exit)(void);
} parts[] __refconst = {
	{ lttng_deferred_calls_init, lttng_deferred_calls_exit },
	{ lttng_pmu_reentry_init, lttng_pmu_reentry_exit },
	{ lttng_counters_init, lttng_counters_exit },
	{ lttng_threads_init, lttng_threads_exit },
	{ lttng_frames_init, lttng_frames_exit },
	{ ring_sets_init, ring_sets_exit },
#ifdef CONFIG_PERF_EVENTS
	{ lttng_reads_init, lttng_reads_exit },
	{ lttng_cpu_events_init, lttng_cpu_events_exit },
#endif
	{ lttng_typed_init, lttng_typed_exit },
	{ lttng_statedump_init, lttng_statedump_exit },
	{ lttng_syscalls_init, lttng_syscalls_exit },
#if defined(CONFIG_PERF_EVENTS) && defined(CONFIG_EVENT_TRACING)
	{ lttng_trace_events_init, lttng_trace_events_exit },
#endif
	{ lttng_logger_init, lttng_logger_exit },
	{ lttng_marks_init, lttng_marks_exit },
	{ lttng_abi_init, lttng_abi_exit },
};

const char lttng_tracer_version[] = TALLYTRACE_VERSION;
EXPORT_SYMBOL_GPL(lttng_tracer_version);

static void exit_parts(size_t count)
{
	while (count--)
		parts[count].exit();
}

static int __init tracer_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		int ret = parts[i].init();

		if (ret) {
			exit_parts(i);
			return ret;
		}
	}
	return 0;
}
module_init(tracer_init);

static void __exit tracer_exit(void)
{
	exit_parts(ARRAY_SIZE(parts));
}
module_exit(tracer_exit);

MODULE_DESCRIPTION("Tallytrace: a kernel tracer with perf counters on every event");
MODULE_LICENSE("GPL");
MODULE_VERSION(TALLYTRACE_VERSION);

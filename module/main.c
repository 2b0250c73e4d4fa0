// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading the tracer. */
/* checkpatch: ignore COMPLEX_MACRO: a list cannot be put in parentheses */
/* checkpatch: ignore TRAILING_SEMICOLON: the list's entries have none between them */
/* checkpatch: ignore MACRO_ARG_UNUSED: both uses of the list get the same arguments */
#include <linux/module.h>

#include "base/part.h"
#include "base/version.h"
#include "module/stub.h"

#define WITH_PERF IS_ENABLED(CONFIG_PERF_EVENTS)

/* clang-format off */
/* Each part, and whether it is built. It needs those before it, so the way in for users is last. */
#define ALL_PARTS(PART) \
	PART(refuse_lttng_modules, true) \
	PART(clock, true) \
	PART(deferred_calls, true) \
	PART(pmu_reentry, true) \
	PART(counters, true) \
	PART(hooks, true) \
	PART(thread_view, true) \
	PART(call_view, true) \
	PART(starts, true) \
	PART(growth, true) \
	PART(dispatch, true) \
	PART(followed_sets, true) \
	PART(ring_sets, true) \
	PART(reads, WITH_PERF) \
	PART(cpu_events, WITH_PERF) \
	PART(running, true) \
	PART(sums, true) \
	PART(typed, true) \
	PART(statedump, true) \
	PART(syscalls, true) \
	PART(trace_events, WITH_PERF && IS_ENABLED(CONFIG_EVENT_TRACING)) \
	PART(logger, true) \
	PART(marks, true) \
	PART(abi, true)
/* clang-format on */

#define DECLARE(name, built) extern const struct lttng_part lttng_##name##_part;
#define ADDRESS(name, built) (built) ? &lttng_##name##_part : NULL,

ALL_PARTS(DECLARE)
static const struct lttng_part *const parts[] = { ALL_PARTS(ADDRESS) };

const char lttng_tracer_version[] = TALLYTRACE_VERSION;
EXPORT_SYMBOL_GPL(lttng_tracer_version);

static void exit_parts(size_t count)
{
	while (count--) {
		if (parts[count] && parts[count]->exit)
			parts[count]->exit();
	}
}

static int __init tracer_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		int ret = parts[i] && parts[i]->init ? parts[i]->init() : 0;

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

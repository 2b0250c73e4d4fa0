// SPDX-License-Identifier: GPL-2.0-only
/*
 * A PMU driver reads its register again if the event was updated meanwhile. When a probe
 * fires in that read (the tracepoints read_msr and rdpmc, or a kprobe) and calls pmu->read,
 * the driver goes round for ever, with interrupts off. A probe cannot tell where it is, but
 * it can tell that the CPU has stopped taking interrupts, by sending it one now and then.
 */
#include <linux/percpu.h>

#include "base/deferred.h"
#include "base/part.h"
#include "counter/pmu-reentry.h"

/* Far more than a CPU makes between two chances to take an interrupt. */
#define CALLS_PER_TEST 1024

struct watch {
	struct lttng_deferred test_interrupt;
	unsigned int calls; /* since it was sent; an NMI can make this miss one */
};

static DEFINE_PER_CPU(struct watch, watches);

bool lttng_may_call_pmu(struct lttng_frame *frame)
{
	struct watch *watch = raw_cpu_ptr(&watches);

	if (watch->calls < CALLS_PER_TEST) {
		watch->calls++;
		return true;
	}
	if (lttng_deferred_is_pending(&watch->test_interrupt))
		return false;
	watch->calls = 0;
	lttng_defer_from_frame(&watch->test_interrupt, frame);
	return true;
}

static void arrive(struct lttng_deferred *test_interrupt)
{
}

static int __init pmu_reentry_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		lttng_deferred_init(&per_cpu_ptr(&watches, cpu)->test_interrupt, arrive);
	return 0;
}

static void pmu_reentry_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		lttng_deferred_sync(&per_cpu_ptr(&watches, cpu)->test_interrupt);
}

LTTNG_PART(pmu_reentry, pmu_reentry_init, pmu_reentry_exit);

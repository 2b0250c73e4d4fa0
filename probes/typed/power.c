// SPDX-License-Identifier: GPL-2.0-only
/* Idle states and frequencies of CPUs. */
#include <trace/events/power.h>

#include "probes/typed/typed.h"

static const struct ctf_field cpu_fields[] = { CTF_INT(u32, "state"), CTF_INT(u32, "cpu_id") };

static void on_cpu(void *source, unsigned int state, unsigned int cpu)
{
	lttng_trace(source, state, cpu);
}

static struct lttng_typed events[] = {
	LTTNG_TYPED(cpu_idle, "power_cpu_idle", cpu_fields, on_cpu),
	LTTNG_TYPED(cpu_frequency, "power_cpu_frequency", cpu_fields, on_cpu),
};

const struct lttng_typed_group lttng_power_probes = { events, ARRAY_SIZE(events) };

// SPDX-License-Identifier: GPL-2.0-only
#include <linux/string.h>

#include "base/file.h"
#include "base/refusal.h"
#include "counter/cpu-event.h"
#include "counter/spec.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"
#define MODES	   (TALLYTRACE_ABI_USER_ONLY | TALLYTRACE_ABI_KERNEL_ONLY)
#define SIDES	   (TALLYTRACE_ABI_GUEST | TALLYTRACE_ABI_HOST)

static const struct {
	const char *name;
	u8 type;
	u8 config;
} generic_counters[] = {
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "cpu_cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ "cache_references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
	{ "cache_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
	{ "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch_instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
	{ "bus_cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES },
	{ "stalled_cycles_frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND },
	{ "idle_cycles_frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND },
	{ "stalled_cycles_backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
	{ "idle_cycles_backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
	{ "ref_cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
	{ "cpu_clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
	{ "task_clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
	{ "page_fault", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "page_faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "context_switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cpu_migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "minor_faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major_faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "alignment_faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS },
	{ "emulation_faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS },
};

/* In the order of perf's numbers. */
static const char *const caches[] = { "L1_dcache_", "L1_icache_", "LLC_", "dTLB_",
				      "iTLB_",	    "branch_",	  "node_" };
static const char *const cache_events[][2] = {
	{ "loads", "load_misses" },
	{ "stores", "store_misses" },
	{ "prefetches", "prefetch_misses" },
};

static bool find_cache_counter(struct lttng_spec *spec, const char *name)
{
	for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		size_t length = strlen(caches[cache]);

		if (strncasecmp(name, caches[cache], length))
			continue;
		for (size_t operation = 0; operation < ARRAY_SIZE(cache_events); operation++) {
			int result = match_string(cache_events[operation], 2, name + length);

			if (result >= 0) {
				spec->type = PERF_TYPE_HW_CACHE;
				spec->config[0] = cache | operation << 8 | result << 16;
				return true;
			}
		}
	}
	return false;
}

bool lttng_spec_from_name(struct lttng_spec *spec, const char *name)
{
	*spec = (struct lttng_spec){};
	for (size_t i = 0; i < ARRAY_SIZE(generic_counters); i++) {
		if (!strcmp(name, generic_counters[i].name)) {
			spec->type = generic_counters[i].type;
			spec->config[0] = generic_counters[i].config;
			return true;
		}
	}
	return find_cache_counter(spec, name);
}

static int find_pmu(const char *name, u32 *type)
{
	char path[sizeof(PMU_FOLDER) + TALLYTRACE_PMU_LEN + sizeof("/type")];

	if (strnlen(name, TALLYTRACE_PMU_LEN) == TALLYTRACE_PMU_LEN || strchr(name, '/'))
		return lttng_refuse(-EINVAL, "a PMU's name has no \"/\", and under %d bytes",
				    TALLYTRACE_PMU_LEN);
	snprintf(path, sizeof(path), PMU_FOLDER "/%s/type", name);
	if (lttng_read_number(path, type))
		return lttng_refuse(-ENOENT, "there is no PMU %s in " PMU_FOLDER, name);
	return 0;
}

/* These PMUs would take a config word for an address, or for the id of a trace event. */
static bool is_probe_pmu(u32 type)
{
	u32 other;

	return type == PERF_TYPE_TRACEPOINT || type == PERF_TYPE_BREAKPOINT ||
	       (type >= PERF_TYPE_MAX &&
		((!lttng_read_number(PMU_FOLDER "/kprobe/type", &other) && type == other) ||
		 (!lttng_read_number(PMU_FOLDER "/uprobe/type", &other) && type == other)));
}

int lttng_spec_from_abi(struct lttng_spec *spec, const struct tallytrace_abi_counter *counter)
{
	int ret = 0;

	*spec = (struct lttng_spec){
		.type = counter->type,
		.flags = counter->flags,
		.named_pmu = !!counter->pmu[0],
		.config = { counter->config, counter->config1, counter->config2 },
	};
	if (counter->flags >= TALLYTRACE_ABI_AT_SWITCH << 1)
		return lttng_refuse(-EINVAL, "a counter has unknown flags");
	if ((counter->flags & MODES) == MODES)
		return lttng_refuse(-EINVAL, "a counter may be user-only or kernel-only, not both");
	if (spec->named_pmu)
		ret = find_pmu(counter->pmu, &spec->type);
	if (!ret && is_probe_pmu(spec->type))
		return lttng_refuse(-EINVAL, "perf type %u is a probe, not a counter", spec->type);
	return ret;
}

void lttng_spec_apply(const struct lttng_spec *spec, struct lttng_cpu_event *cpu_event)
{
	cpu_event->attr.type = spec->type;
	cpu_event->attr.config = spec->config[0];
	cpu_event->attr.config1 = spec->config[1];
	cpu_event->attr.config2 = spec->config[2];
	cpu_event->attr.exclude_kernel = !!(spec->flags & TALLYTRACE_ABI_USER_ONLY);
	cpu_event->attr.exclude_user = !!(spec->flags & TALLYTRACE_ABI_KERNEL_ONLY);
	cpu_event->attr.exclude_hv = !!(spec->flags & MODES);
	cpu_event->attr.exclude_host = (spec->flags & SIDES) == TALLYTRACE_ABI_GUEST;
	cpu_event->attr.exclude_guest = (spec->flags & SIDES) == TALLYTRACE_ABI_HOST;
	cpu_event->some_cpus = spec->type != PERF_TYPE_SOFTWARE;
	cpu_event->any_core = spec->type == PERF_TYPE_RAW && !spec->named_pmu;
	cpu_event->prefer_host = spec->type != PERF_TYPE_SOFTWARE && !(spec->flags & SIDES);
}

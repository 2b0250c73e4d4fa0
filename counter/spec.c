// SPDX-License-Identifier: GPL-2.0-only
/* Turns a request or a name into a counter's description, and that into perf's attributes. */
#include <linux/ctype.h>
#include <linux/string.h>
#include <tallytrace/counter-names.h>

#include "base/file.h"
#include "base/refusal.h"
#include "counter/cpu-event.h"
#include "counter/spec.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"
#define MODES	   (TALLYTRACE_ABI_USER_ONLY | TALLYTRACE_ABI_KERNEL_ONLY)
#define SIDES	   (TALLYTRACE_ABI_GUEST | TALLYTRACE_ABI_HOST)

/*
 * Returns what follows @known at the start of @name, or NULL. @name is part of a field's name, so
 * it has "_" where @known has "-".
 */
static const char *skip_name(const char *name, const char *known, bool any_case)
{
	for (; *known; name++, known++) {
		char wanted = *known == '-' ? '_' : *known;

		if (any_case ? tolower(*name) != tolower(wanted) : *name != wanted)
			return NULL;
	}
	return name;
}

/* Returns the index of @name among @known, in which unused places are NULL; or -ENOENT. */
static int find_name(const char *name, const char *const *known, size_t count)
{
	for (size_t i = 0; i < count && known[i]; i++) {
		const char *rest = skip_name(name, known[i], false);

		if (rest && !*rest)
			return i;
	}
	return -ENOENT;
}

static bool find_cache_counter(struct lttng_spec *spec, const char *name)
{
	for (size_t cache = 0; cache < ARRAY_SIZE(tallytrace_caches); cache++) {
		const char *rest = skip_name(name, tallytrace_caches[cache], true);

		if (!rest || *rest != '_')
			continue;
		for (size_t op = 0; op < ARRAY_SIZE(tallytrace_cache_accesses); op++) {
			int result = find_name(rest + 1, tallytrace_cache_accesses[op],
					       ARRAY_SIZE(tallytrace_cache_accesses[op]));

			if (result >= 0) {
				spec->type = PERF_TYPE_HW_CACHE;
				spec->config[0] = TALLYTRACE_CACHE_CONFIG(cache, op, result);
				return true;
			}
		}
	}
	return false;
}

bool lttng_spec_from_name(struct lttng_spec *spec, const char *name)
{
	*spec = (struct lttng_spec){};
	for (size_t i = 0; i < ARRAY_SIZE(tallytrace_generic_counters); i++) {
		const struct tallytrace_generic_counter *row = &tallytrace_generic_counters[i];

		if (find_name(name, row->names, ARRAY_SIZE(row->names)) >= 0) {
			spec->type = row->type;
			spec->config[0] = row->config;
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

bool lttng_spec_lags(const struct lttng_spec *spec)
{
	return spec->type == PERF_TYPE_SOFTWARE &&
	       spec->config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES &&
	       !(spec->flags & TALLYTRACE_ABI_USER_ONLY);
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

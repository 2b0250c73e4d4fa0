// SPDX-License-Identifier: MIT
/*
 * Parses a counter's name, in perf's spelling or LTTng's, and describes it to perf or the module.
 */
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <tallytrace/counter-names.h>

#include "counter-name.h"
#include "pmu.h"

#define NR_CACHE_COUNTERS \
	(ARRAY_SIZE(tallytrace_caches) * ARRAY_SIZE(tallytrace_cache_accesses) * 2)

static void cache_counter(size_t index, struct tt_spec *spec)
{
	size_t result = index % 2, operation = index / 2 % ARRAY_SIZE(tallytrace_cache_accesses);
	size_t cache = index / 2 / ARRAY_SIZE(tallytrace_cache_accesses);

	spec->type = PERF_TYPE_HW_CACHE;
	spec->config[0] = TALLYTRACE_CACHE_CONFIG(cache, operation, result);
	snprintf(spec->label, sizeof(spec->label), "%s-%s", tallytrace_caches[cache],
		 tallytrace_cache_accesses[operation][result]);
}

/* Fields have underscores where counters have hyphens, so both are taken. */
static bool same_name(const char *given, const char *known)
{
	for (; *given && *known; given++, known++) {
		if (*given != *known && !(*given == '_' && *known == '-'))
			return false;
	}
	return *given == *known;
}

static bool find_generic(const char *name, struct tt_spec *spec)
{
	for (size_t index = 0; index < ARRAY_SIZE(tallytrace_generic_counters); index++) {
		const struct tallytrace_generic_counter *row = &tallytrace_generic_counters[index];

		for (size_t i = 0; i < ARRAY_SIZE(row->names) && row->names[i]; i++) {
			if (!same_name(name, row->names[i]))
				continue;
			spec->type = row->type;
			spec->config[0] = row->config;
			snprintf(spec->label, sizeof(spec->label), "%s", row->names[0]);
			return true;
		}
	}
	for (size_t i = 0; i < NR_CACHE_COUNTERS; i++) {
		cache_counter(i, spec);
		if (same_name(name, spec->label))
			return true;
	}
	*spec = (struct tt_spec){};
	return false;
}

static bool find_raw(const char *name, struct tt_spec *spec)
{
	if (name[0] != 'r' ||
	    !tt_parse_u64(name + (strncmp(name, "r0x", 3) ? 1 : 3), 16, &spec->config[0]))
		return false;
	spec->type = PERF_TYPE_RAW;
	snprintf(spec->label, sizeof(spec->label), "%s", name);
	return true;
}

bool tt_spec_from_plain_name(const char *name, struct tt_spec *spec)
{
	return find_generic(name, spec) || find_raw(name, spec);
}

static char *after(char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static int parse_modifiers(const char *modifiers, const char *name, struct tt_spec *spec)
{
	static const char *const side_modifiers[] = { "", "G", "H", "GH" };
	size_t length = strlen(spec->label);
	const char *mode, *sides;

	if (!*modifiers || modifiers[strspn(modifiers, "ukGH")])
		return tt_fail(
			-EINVAL,
			"counter '%s': the modifiers are u (user), k (kernel), G (KVM's guests) and H (the host)",
			name);
	spec->user = strchr(modifiers, 'u');
	spec->kernel = strchr(modifiers, 'k');
	spec->guest = strchr(modifiers, 'G');
	spec->host = strchr(modifiers, 'H');
	if (spec->user && !spec->kernel && tt_spec_is_kernel_only(spec))
		return tt_fail(-EINVAL, "counter '%s' would stay at 0: only the kernel counts it",
			       name);
	if (spec->guest && !spec->host && spec->type == PERF_TYPE_SOFTWARE)
		return tt_fail(-EINVAL, "counter '%s': only hardware can count for a guest alone",
			       name);
	/* A trace counts in both modes by default, so ":uk" adds nothing to the label. */
	mode = spec->user == spec->kernel ? "" : spec->user ? "u" : "k";
	sides = side_modifiers[spec->guest + 2 * spec->host];
	if (*mode || *sides)
		snprintf(spec->label + length, sizeof(spec->label) - length, "%s%s%s",
			 spec->label[length - 1] == '/' ? "" : ":", mode, sides);
	return 0;
}

/* LTTng's raw:rNNN:NAME, which here may have modifiers too. */
static int parse_named_raw(char *text, const char *name, struct tt_spec *spec)
{
	const char *number = strsep(&text, ":");
	const char *label = strsep(&text, ":");

	if (!label || !*label || !find_raw(number, spec))
		return tt_fail(-EINVAL, "counter '%s' is not of the form raw:rNNN:NAME", name);
	snprintf(spec->label, sizeof(spec->label), "%s", label);
	return text ? parse_modifiers(text, name, spec) : 0;
}

static int parse_pmu(char *text, const char *name, struct tt_spec *spec)
{
	const char *pmu = strsep(&text, "/");
	const char *terms = strsep(&text, "/");
	int error;

	if (!text)
		return tt_fail(-EINVAL, "counter '%s' lacks the last slash of PMU/TERMS/", name);
	snprintf(spec->label, sizeof(spec->label), "%s/%s/", pmu, terms);
	error = tt_pmu_parse(pmu, terms, spec);
	if (error)
		return tt_fail(error, "counter '%s': %s", name, tallytrace_error());
	return *text ? parse_modifiers(text + (*text == ':'), name, spec) : 0;
}

int tt_spec_parse(const char *name, struct tt_spec *spec)
{
	/* Leaves room in a field's name for its prefix. */
	char copy[TALLYTRACE_NAME_SIZE - 16], *text, *raw;
	const char *base;
	int error = tt_copy_name(copy, sizeof(copy), name, "the counter's name");

	if (error)
		return error;
	*spec = (struct tt_spec){};
	text = after(copy, "perf:cpu:") ?: after(copy, "perf:thread:") ?: after(copy, "perf:");
	raw = text ? after(text, "raw:") : NULL;
	if (raw)
		return parse_named_raw(raw, name, spec);
	text = text ?: copy;
	if (strchr(text, '/'))
		return parse_pmu(text, name, spec);

	base = strsep(&text, ":");
	if (!tt_spec_from_plain_name(base, spec)) {
		error = tt_pmu_find_event(base, spec);
		if (error)
			return error;
	}
	return text ? parse_modifiers(text, name, spec) : 0;
}

bool tt_spec_is_kernel_only(const struct tt_spec *spec)
{
	return spec->type == PERF_TYPE_SOFTWARE &&
	       (spec->config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		spec->config[0] == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static bool prefers_host(const struct tt_spec *spec)
{
	/* Other PMUs, such as x86's msr, refuse to leave out anything. */
	return !spec->guest && !spec->host && spec->type != PERF_TYPE_SOFTWARE &&
	       (!spec->pmu[0] || tt_pmu_is_core(spec->pmu));
}

bool tt_spec_is_for_any_core(const struct tt_spec *spec)
{
	return spec->type != PERF_TYPE_SOFTWARE && !spec->pmu[0] &&
	       (spec->type == PERF_TYPE_RAW || !(spec->config[0] >> PERF_PMU_TYPE_SHIFT));
}

void tt_attr_set_core(struct perf_event_attr *attr, uint32_t type)
{
	if (attr->type == PERF_TYPE_RAW)
		attr->type = type;
	else
		attr->config |= (uint64_t)type << PERF_PMU_TYPE_SHIFT;
}

void tt_spec_to_attr(const struct tt_spec *spec, struct perf_event_attr *attr)
{
	*attr = (struct perf_event_attr){
		.size = sizeof(*attr),
		.type = spec->type,
		.config = spec->config[0],
		.config1 = spec->config[1],
		.config2 = spec->config[2],
		.exclude_user = spec->kernel && !spec->user,
		.exclude_kernel = spec->user && !spec->kernel,
		.exclude_hv = spec->user != spec->kernel,
		.exclude_host = spec->guest && !spec->host,
		.exclude_guest = spec->host ? !spec->guest : prefers_host(spec),
	};
}

void tt_spec_to_abi(const struct tt_spec *spec, struct tallytrace_abi_counter *counter)
{
	*counter = (struct tallytrace_abi_counter){
		.type = spec->type,
		.config = spec->config[0],
		.config1 = spec->config[1],
		.config2 = spec->config[2],
	};
	if (spec->user != spec->kernel)
		counter->flags = spec->user ? TALLYTRACE_ABI_USER_ONLY : TALLYTRACE_ABI_KERNEL_ONLY;
	counter->flags |= (spec->guest ? TALLYTRACE_ABI_GUEST : 0) |
			  (spec->host ? TALLYTRACE_ABI_HOST : 0);
	memcpy(counter->pmu, spec->pmu, sizeof(counter->pmu));
}

int tt_spec_field(const struct tt_spec *spec, enum tallytrace_view view, char *field, size_t size)
{
	static const char *const views[] = { "cpu", "thread", "call" };

	if ((size_t)view >= ARRAY_SIZE(views))
		return tt_fail(-EINVAL, "no view has the number %d", (int)view);
	if ((size_t)snprintf(field, size, "perf_%s_%s", views[view], spec->label) >= size)
		return tt_fail(-ERANGE, "the field for '%s' does not fit %zu bytes", spec->label,
			       size);
	tt_make_identifier(field);
	return 0;
}

int tallytrace_counter_field(const char *name, enum tallytrace_view view, char *field, size_t size)
{
	struct tt_spec spec;

	return tt_spec_parse(name, &spec) ?: tt_spec_field(&spec, view, field, size);
}

int tallytrace_counter_describe_on(const char *name, int cpu, struct perf_event_attr *attr,
				   size_t size)
{
	struct tt_cores cores = {};
	struct perf_event_attr ours;
	struct tt_spec spec;
	int error = tt_spec_parse(name, &spec);

	if (error)
		return error;
	if (size < PERF_ATTR_SIZE_VER1)
		return tt_fail(-EINVAL, "%zu bytes are too few for a struct perf_event_attr", size);
	tt_spec_to_attr(&spec, &ours);
	/* perf finds a CPU's own PMU for the other types by itself. */
	if (cpu >= 0 && spec.type == PERF_TYPE_RAW && tt_spec_is_for_any_core(&spec))
		tt_pmu_find_cores(&cores);
	for (unsigned int i = 0; i < cores.count; i++) {
		if (tt_core_has_cpu(&cores.kinds[i], cpu))
			ours.type = cores.kinds[i].type;
	}
	ours.size = size;
	memset(attr, 0, size);
	memcpy(attr, &ours, size < sizeof(ours) ? size : sizeof(ours));
	return 0;
}

int tallytrace_counter_describe(const char *name, struct perf_event_attr *attr, size_t size)
{
	return tallytrace_counter_describe_on(name, -1, attr, size);
}

int tt_list_generic_counters(int (*visit)(const char *name, void *data), void *data)
{
	struct tt_spec spec;
	int result = 0;

	for (size_t i = 0; i < ARRAY_SIZE(tallytrace_generic_counters) && !result; i++)
		result = visit(tallytrace_generic_counters[i].names[0], data);
	for (size_t i = 0; i < NR_CACHE_COUNTERS && !result; i++) {
		cache_counter(i, &spec);
		result = visit(spec.label, data);
	}
	return result;
}

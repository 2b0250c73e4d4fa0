// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <glob.h>
#include <inttypes.h>
#include <libgen.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <perfmon/pfmlib_perf_event.h>

#include "machine/pfm.h"
#include "machine/settings.h"

static bool is_core_pmu(pfm_pmu_t id, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
	return !pfm_get_pmu_info(id, pmu) && pmu->is_present && pmu->type == PFM_PMU_TYPE_CORE;
}

static void collect_pfm_event(int index, GPtrArray *names)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	size_t before = names->len;

	if (pfm_get_event_info(index, PFM_OS_NONE, &event))
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (!pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) &&
		    mask.type == PFM_ATTR_UMASK)
			g_ptr_array_add(names, g_strdup_printf("%s:%s", event.name, mask.name));
	}
	if (names->len == before)
		g_ptr_array_add(names, g_strdup(event.name));
}

void names_collect_pfm(GPtrArray *names)
{
	if (pfm_initialize())
		return;
	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu;

		if (!is_core_pmu(id, &pmu))
			continue;
		for (int index = pmu.first_event; index != -1; index = pfm_get_event_next(index))
			collect_pfm_event(index, names);
	}
}

static char *pmu_of_type(uint32_t type)
{
	char *name = NULL, value[SETTING_SIZE];
	glob_t found;

	if (glob("/sys/bus/event_source/devices/*/type", 0, NULL, &found))
		return NULL;
	for (size_t i = 0; !name && i < found.gl_pathc; i++) {
		if (strtoul(read_setting(found.gl_pathv[i], value), NULL, 10) == type)
			name = g_strdup(basename(dirname(found.gl_pathv[i])));
	}
	globfree(&found);
	return name;
}

/*
 * Spells an event that libpfm4 has encoded. The label loses any :u or :k, because the library
 * appends the mode to the field's name itself.
 */
static char *spell_encoding(const char *name, const struct perf_event_attr *attr)
{
	const char *mode = attr->exclude_kernel ? ":u" : attr->exclude_user ? ":k" : "";
	char *label = g_strdup(name), *pmu = pmu_of_type(attr->type), *spelling = NULL;
	size_t length = strlen(label);

	if (*mode && length > 2 && !strcmp(label + length - 2, mode))
		label[length - 2] = '\0';
	for (char *at = label; *at; at++)
		*at = isalnum((unsigned char)*at) ? *at : '_';
	if (pmu)
		spelling = g_strdup_printf("%s/config=0x%" PRIx64 ",config1=0x%" PRIx64
					   ",name=%s/%s",
					   pmu, (uint64_t)attr->config, (uint64_t)attr->config1,
					   label, mode);
	else if (attr->type == PERF_TYPE_RAW && !attr->config1)
		spelling = g_strdup_printf("perf:cpu:raw:r%" PRIx64 ":%s%s", (uint64_t)attr->config,
					   label, mode);
	free(pmu);
	free(label);
	return spelling;
}

/*
 * Later releases of libpfm4 encode an Arm event only if sysfs has the PMU under the name that they
 * expect. An Arm event's encoding is just its number, so we can make it ourselves.
 */
static char *find_by_number(const char *name)
{
	const char *pmu_end = strstr(name, "::");
	const char *mode = strchrnul(pmu_end ? pmu_end + 2 : name, ':');
	pfm_event_info_t event = { .size = sizeof(event) };
	struct perf_event_attr attr = { .type = PERF_TYPE_RAW };
	pfm_pmu_info_t pmu;

	attr.exclude_kernel = !strcmp(mode, ":u");
	attr.exclude_user = !strcmp(mode, ":k");
	if ((*mode && !attr.exclude_kernel && !attr.exclude_user) ||
	    pfm_get_event_info(pfm_find_event(name), PFM_OS_NONE, &event) ||
	    !is_core_pmu(event.pmu, &pmu) || strncmp(pmu.name, "arm_", 4) != 0)
		return NULL;
	attr.config = event.code;
	return spell_encoding(name, &attr);
}

char *find_with_pfm(const char *name)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t encoding = { .size = sizeof(encoding), .attr = &attr };
	pfm_event_info_t event = { .size = sizeof(event) };
	pfm_pmu_info_t pmu;

	if (pfm_initialize())
		return NULL;
	if (pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &encoding))
		return find_by_number(name);
	if (pfm_get_event_info(encoding.idx, PFM_OS_NONE, &event) || !is_core_pmu(event.pmu, &pmu))
		return NULL;
	return spell_encoding(name, &attr);
}

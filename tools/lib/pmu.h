/* SPDX-License-Identifier: MIT */
/* What sysfs says about the machine's PMUs. */
#ifndef TALLYTRACE_LIB_PMU_H
#define TALLYTRACE_LIB_PMU_H

#include "counter-name.h"

#ifndef TT_PMU_FOLDER
#define TT_PMU_FOLDER "/sys/bus/event_source/devices"
#endif

#define TT_LINE_SIZE	  512
#define TT_MAX_CORE_KINDS 4

/* The PMU of one kind of core. */
struct tt_core {
	char name[TALLYTRACE_PMU_LEN];
	char cpus[TT_LINE_SIZE]; /* such as "0-3,8"; empty while all of them are offline */
	uint32_t type;
};

/* An x86 whose cores are all alike has none of these. */
struct tt_cores {
	unsigned int count;
	bool too_many;
	struct tt_core kinds[TT_MAX_CORE_KINDS];
};

/* Fills in @spec from the comma-separated @terms. If no PMU is called "cpu", all cores' are. */
int tt_pmu_parse(const char *pmu, const char *terms, struct tt_spec *spec);
/* Looks for an event called @name in every PMU. Only the cores' PMUs may share it. */
int tt_pmu_find_event(const char *name, struct tt_spec *spec);
bool tt_pmu_has_term(const char *pmu, const char *term);
bool tt_pmu_is_core(const char *pmu);
void tt_pmu_find_cores(struct tt_cores *cores);
bool tt_core_has_cpu(const struct tt_core *core, unsigned int cpu);

int tt_list_pmu_counters(int (*visit)(const char *name, void *data), void *data);

#endif

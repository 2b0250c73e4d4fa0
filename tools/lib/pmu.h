/* SPDX-License-Identifier: MIT */
/* What sysfs says about the machine's PMUs. */
#ifndef TALLYTRACE_LIB_PMU_H
#define TALLYTRACE_LIB_PMU_H

#include "counter-name.h"

#ifndef TT_PMU_FOLDER
#define TT_PMU_FOLDER "/sys/bus/event_source/devices"
#endif

/* Fills in @spec from the comma-separated @terms, which it cuts up. */
int tt_pmu_parse(const char *pmu, char *terms, struct tt_spec *spec);
/* Looks for an event called @name in every PMU. Exactly one must have it. */
int tt_pmu_find_event(const char *name, struct tt_spec *spec);
bool tt_pmu_has_term(const char *pmu, const char *term);
/* Stores up to @max types, and returns how many PMUs serve one kind of core each. */
unsigned int tt_pmu_core_types(uint32_t *types, unsigned int max);

int tt_list_pmu_counters(int (*visit)(const char *name, void *data), void *data);

#endif

/* SPDX-License-Identifier: MIT */
/* From a counter's name to the numbers that perf knows it by. */
#ifndef TALLYTRACE_LIB_COUNTER_NAME_H
#define TALLYTRACE_LIB_COUNTER_NAME_H

#include <tallytrace/abi.h>

#include "common.h"

#define TT_CONFIG_WORDS 3

struct tt_spec {
	uint32_t type;
	uint64_t config[TT_CONFIG_WORDS];
	bool user, kernel; /* the modifiers; with neither, the default is the caller's to choose */
	bool guest, host; /* the modifiers G and H; with neither, the host if the PMU can tell */
	char pmu[TALLYTRACE_PMU_LEN]; /* empty unless the name had one */
	char label[TALLYTRACE_NAME_SIZE]; /* perf's spelling, or the name that the user gave it */
};

/* Fills in @spec if @name is a generic, cache or raw counter. */
bool tt_spec_from_plain_name(const char *name, struct tt_spec *spec);
int tt_spec_parse(const char *name, struct tt_spec *spec);
/* True if it only ever counts while the kernel runs. */
bool tt_spec_is_kernel_only(const struct tt_spec *spec);
/* True for a hardware counter that names no PMU. */
bool tt_spec_is_for_any_core(const struct tt_spec *spec);
/* Narrows such a counter to the kind of core whose PMU has @type. */
void tt_attr_set_core(struct perf_event_attr *attr, uint32_t type);
void tt_spec_to_attr(const struct tt_spec *spec, struct perf_event_attr *attr);
void tt_spec_to_abi(const struct tt_spec *spec, struct tallytrace_abi_counter *counter);
int tt_spec_field(const struct tt_spec *spec, enum tallytrace_view view, char *field, size_t size);

int tt_list_generic_counters(int (*visit)(const char *name, void *data), void *data);

#endif

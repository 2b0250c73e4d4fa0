/* SPDX-License-Identifier: MIT */
/* Checks the limits that a recording would otherwise meet only once the command runs. */
#ifndef TALLYTRACE_RECORD_RESOURCES_H
#define TALLYTRACE_RECORD_RESOURCES_H

#include <stdbool.h>
#include <stdint.h>

#include "record/plan.h"

/*
 * For a recording on @cpus CPUs that has opened nothing yet, and stores mappings if @has_mappings.
 * False after a complaint.
 */
bool resources_check(const struct plan *plan, uint64_t cpus, bool has_mappings);
/* Warns if a full snapshot would not fit in the open @folder. */
void resources_check_disk(const struct plan *plan, uint64_t cpus, int folder);

#endif

/* SPDX-License-Identifier: MIT */
/* Checks the limits that a recording would otherwise meet only once the command runs. */
#ifndef TALLYTRACE_RECORD_RESOURCES_H
#define TALLYTRACE_RECORD_RESOURCES_H

#include <stdbool.h>
#include <stdint.h>

#include "record/plan.h"

/*
 * Call it before anything is opened. @has_mappings tells whether mappings will be stored. Returns
 * false after an error message.
 */
bool resources_check(const struct plan *plan, uint64_t cpus, bool has_mappings);
/* Warns if a full snapshot would not fit in the open @folder. */
void resources_check_disk(const struct plan *plan, uint64_t cpus, int folder);

#endif

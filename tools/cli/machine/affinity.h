/* SPDX-License-Identifier: MIT */
/* Moves the calling thread between CPUs. */
#ifndef TALLYTRACE_MACHINE_AFFINITY_H
#define TALLYTRACE_MACHINE_AFFINITY_H

#include <stdbool.h>

#include "util/cpus.h"

/* Gets the CPUs that the calling thread may run on. */
void cpus_get_own(struct cpus *cpus);

bool cpus_set_own(const struct cpus *cpus);

bool move_to_cpu(unsigned int cpu);

/* Moves to the first usable CPU from *@cpu on. Returns false if there is none. */
bool visit_cpu(unsigned int *cpu);

#endif

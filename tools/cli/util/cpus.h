/* SPDX-License-Identifier: MIT */
/* Sets of CPUs. */
#ifndef TALLYTRACE_UTIL_CPUS_H
#define TALLYTRACE_UTIL_CPUS_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* This is the most that Linux can be built for. */
#define CPUS_MAX 8192

struct cpus {
	cpu_set_t sets[CPUS_MAX / CPU_SETSIZE];
};

static inline bool cpus_have(const struct cpus *cpus, unsigned int cpu)
{
	return CPU_ISSET_S(cpu, sizeof(*cpus), cpus->sets);
}

static inline void cpus_add(struct cpus *cpus, unsigned int cpu)
{
	CPU_SET_S(cpu, sizeof(*cpus), cpus->sets);
}

/* Returns "CPU 1" or "CPUs 1,4-7", to be freed, for those of @count CPUs that are @chosen. */
char *cpus_text(const bool *chosen, size_t count);
/* Counts @cpus, or with NULL those online. Returns 0 after an error message if one cannot exist. */
uint64_t cpus_count(const struct cpus *cpus);

#endif

// SPDX-License-Identifier: MIT
#include <sched.h>
#include <unistd.h>

#include "machine/affinity.h"

void cpus_get_own(struct cpus *cpus)
{
	*cpus = (struct cpus){};
	sched_getaffinity(0, sizeof(*cpus), cpus->sets);
}

bool cpus_set_own(const struct cpus *cpus)
{
	return !sched_setaffinity(0, sizeof(*cpus), cpus->sets);
}

bool move_to_cpu(unsigned int cpu)
{
	struct cpus one = {};

	cpus_add(&one, cpu);
	return cpus_set_own(&one);
}

bool visit_cpu(unsigned int *cpu)
{
	/* Try every CPU and not only those in our affinity, which leaves out isolated ones. */
	long count = sysconf(_SC_NPROCESSORS_CONF);

	while (*cpu < count && !move_to_cpu(*cpu))
		++*cpu;
	return *cpu < count;
}

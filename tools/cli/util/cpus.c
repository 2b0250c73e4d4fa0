// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <glib.h>

#include "util/cpus.h"
#include "util/message.h"
#include "util/text.h"

char *cpus_text(const bool *chosen, size_t count)
{
	GPtrArray *ranges = g_ptr_array_new_with_free_func(free);
	char *joined, *text;

	for (size_t cpu = 0; cpu < count; cpu++) {
		size_t first = cpu;

		if (!chosen[cpu])
			continue;
		while (cpu + 1 < count && chosen[cpu + 1])
			cpu++;
		g_ptr_array_add(ranges, first == cpu ? g_strdup_printf("%zu", cpu) :
						       g_strdup_printf("%zu-%zu", first, cpu));
	}
	joined = join_texts(ranges, ",");
	text = g_strdup_printf("CPU%s %s", strpbrk(joined, ",-") ? "s" : "", joined);
	free(joined);
	g_ptr_array_unref(ranges);
	return text;
}

uint64_t cpus_count(const struct cpus *cpus)
{
	long possible = sysconf(_SC_NPROCESSORS_CONF);
	uint64_t count = 0;

	if (!cpus)
		return (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
	for (unsigned int cpu = 0; cpu < CPUS_MAX; cpu++) {
		if (cpus_have(cpus, cpu) && cpu >= possible) {
			complain("there is no CPU %u: the last is %ld", cpu, possible - 1);
			return 0;
		}
		count += cpus_have(cpus, cpu);
	}
	return count;
}

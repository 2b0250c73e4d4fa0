// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "util/cpus.h"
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

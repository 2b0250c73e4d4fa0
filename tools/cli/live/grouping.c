// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <strings.h>

#include <glib.h>

#include "live/grouping.h"
#include "machine/names.h"
#include "util/message.h"

const struct grouping groupings[] = {
	{ TALLYTRACE_BY_CGROUP, "cgroup", "cgroups", "Cgroups", 'c' },
	{ TALLYTRACE_BY_PROCESS, "process", "processes", "Processes", 'p' },
	{ TALLYTRACE_BY_THREAD, "thread", "threads", "Threads", 't' },
	{ TALLYTRACE_BY_SYSCALL, "syscall", "syscalls", "System calls", 's' },
	{ TALLYTRACE_BY_IRQ, "irq", "interrupts", "Interrupts", 'i' },
	{ TALLYTRACE_BY_CPU, "cpu", "cpus", "CPUs", 'u' },
	{ TALLYTRACE_BY_SPAN, "span", "spans", "Spans", 'n' },
	{},
};

const struct grouping *grouping_of(unsigned int by)
{
	static const struct grouping all = { 0, "total", "summary", "Totals", 0 };

	for (const struct grouping *grouping = groupings; grouping->by; grouping++) {
		if (grouping->by == by)
			return grouping;
	}
	return &all;
}

static unsigned int find(const char *word)
{
	for (const struct grouping *grouping = groupings; grouping->by; grouping++) {
		if (!strcasecmp(word, grouping->word) || !strcasecmp(word, grouping->table))
			return grouping->by;
	}
	complain("--by takes thread, process, cgroup, syscall, irq, cpu or span, not \"%s\"", word);
	return 0;
}

bool grouping_parse(const char *text, unsigned int *by)
{
	char *copy = g_strdup(text), *rest = copy;
	unsigned int bit;

	do {
		bit = find(names_next(&rest));
		*by |= bit;
	} while (bit && rest);
	free(copy);
	return bit;
}

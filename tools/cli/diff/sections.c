// SPDX-License-Identifier: MIT
#include <strings.h>

#include <glib.h>

#include "diff/sections.h"

const struct section sections[] = {
	[SECTION_WORKLOAD] = { "workload", "Workload", NULL, 0 },
	[SECTION_SUMMARY] = { "summary", "Summary", NULL, 0 },
	{ "threads", "Threads", NULL, 0 },
	{ "processes", "Processes", NULL, 0 },
	{ "cgroups", "Cgroups", NULL, 0 },
	{ "syscalls", "System calls", "count", HAS_INSTANCES },
	{ "interrupts", "Interrupts", "count", HAS_INSTANCES },
	{ "spans", "Spans", "count", HAS_INSTANCES },
	{ "functions", "Probed functions", "count", HAS_INSTANCES },
	{ "symbols", "Sampled symbols", "samples", HAS_PERIODS },
	{ "profile", "Profile by function", "samples", HAS_TOTALS },
	{},
};

_Static_assert(G_N_ELEMENTS(sections) <= SECTIONS_MAX, "SECTIONS_MAX is too low");

const char *const *section_names(void)
{
	static const char *names[G_N_ELEMENTS(sections)];

	for (size_t i = 0; sections[i].name; i++)
		names[i] = sections[i].name;
	return names;
}

int section_find(const char *name)
{
	for (int i = 0; sections[i].name; i++) {
		if (!strcasecmp(sections[i].name, name))
			return i;
	}
	return -1;
}

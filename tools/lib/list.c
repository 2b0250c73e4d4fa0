// SPDX-License-Identifier: MIT
/* Lists what there is to record. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "context.h"
#include "pmu.h"
#include "tracer.h"

#define NAME_KEY "name = "

/* Each line has "name = NAME;". A 32-bit system call goes by the name of the native one. */
static char *event_name_in(char *line)
{
	char *name = strstr(line, NAME_KEY);

	if (!name || (sizeof(long) == 8 && strstr(line, "bitness = 32;")))
		return NULL;
	name += strlen(NAME_KEY);
	name[strcspn(name, ";")] = '\0';
	return name;
}

static int visit_lines(FILE *list, bool whole, int (*visit)(const char *name, void *data),
		       void *data)
{
	char *line = NULL;
	size_t size = 0;
	int result = 0;

	while (!result && getline(&line, &size, list) > 0) {
		const char *name;

		line[strcspn(line, "\n")] = '\0';
		name = whole ? line : event_name_in(line);
		result = name ? visit(name, data) : 0;
	}
	if (!result && ferror(list))
		result = tt_fail_errno("cannot read the list");
	free(line);
	return result;
}

static int ask_module(unsigned long command, int (*visit)(const char *name, void *data), void *data)
{
	bool of_cgroups = command == TALLYTRACE_IOC_CGROUP_LIST;
	int root = tt_tracer_open(), fd, result;
	FILE *list;

	if (root < 0)
		return root;
	fd = tt_command(root, root, command, NULL, "cannot list the %s",
			of_cgroups ? "cgroups" : "events");
	close(root);
	if (fd < 0)
		return fd;
	list = fdopen(fd, "r");
	if (!list) {
		close(fd);
		return tt_no_memory();
	}
	result = visit_lines(list, of_cgroups, visit, data);
	fclose(list);
	return result;
}

int tallytrace_list(enum tallytrace_list_kind kind, int (*visit)(const char *name, void *data),
		    void *data)
{
	switch (kind) {
	case TALLYTRACE_LIST_TRACEPOINTS:
		return ask_module(LTTNG_TRACEPOINT_LIST, visit, data);
	case TALLYTRACE_LIST_SYSCALLS:
		return ask_module(LTTNG_SYSCALL_LIST, visit, data);
	case TALLYTRACE_LIST_CONTEXTS:
		return tt_list_contexts(visit, data);
	case TALLYTRACE_LIST_GENERIC_COUNTERS:
		return tt_list_generic_counters(visit, data);
	case TALLYTRACE_LIST_PMU_COUNTERS:
		return tt_list_pmu_counters(visit, data);
	case TALLYTRACE_LIST_CGROUPS:
		return ask_module(TALLYTRACE_IOC_CGROUP_LIST, visit, data);
	}
	return tt_fail(-EINVAL, "no list has the number %d", (int)kind);
}

// SPDX-License-Identifier: MIT
/* Lists what there is to record. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "context.h"
#include "pmu.h"
#include "tracer.h"

#define NAME_KEY "name = "

/* Each line has "name = NAME;". A 32-bit system call goes by the name of the native one. */
static int visit_lines(FILE *list, int (*visit)(const char *name, void *data), void *data)
{
	char *line = NULL;
	size_t size = 0;
	int result = 0;

	while (!result && getline(&line, &size, list) > 0) {
		char *name = strstr(line, NAME_KEY);

		if (!name || (sizeof(long) == 8 && strstr(line, "bitness = 32;")))
			continue;
		name += strlen(NAME_KEY);
		name[strcspn(name, ";")] = '\0';
		result = visit(name, data);
	}
	if (!result && ferror(list))
		result = tt_fail_errno("cannot read the list of events");
	free(line);
	return result;
}

static int list_events(unsigned long command, int (*visit)(const char *name, void *data),
		       void *data)
{
	int root = tt_tracer_open(), fd, result;
	FILE *list;

	if (root < 0)
		return root;
	fd = tt_command(root, root, command, NULL, "cannot list the events");
	close(root);
	if (fd < 0)
		return fd;
	list = fdopen(fd, "r");
	if (!list) {
		close(fd);
		return tt_no_memory();
	}
	result = visit_lines(list, visit, data);
	fclose(list);
	return result;
}

int tallytrace_list(enum tallytrace_list_kind kind, int (*visit)(const char *name, void *data),
		    void *data)
{
	switch (kind) {
	case TALLYTRACE_LIST_TRACEPOINTS:
		return list_events(LTTNG_TRACEPOINT_LIST, visit, data);
	case TALLYTRACE_LIST_SYSCALLS:
		return list_events(LTTNG_SYSCALL_LIST, visit, data);
	case TALLYTRACE_LIST_CONTEXTS:
		return tt_list_contexts(visit, data);
	case TALLYTRACE_LIST_GENERIC_COUNTERS:
		return tt_list_generic_counters(visit, data);
	case TALLYTRACE_LIST_PMU_COUNTERS:
		return tt_list_pmu_counters(visit, data);
	}
	return tt_fail(-EINVAL, "no list has the number %d", (int)kind);
}

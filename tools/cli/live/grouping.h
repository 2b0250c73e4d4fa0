/* SPDX-License-Identifier: MIT */
/* What a table of sums has a row for: the choices of --by. */
#ifndef TALLYTRACE_LIVE_GROUPING_H
#define TALLYTRACE_LIVE_GROUPING_H

#include <stdbool.h>

#include <tallytrace.h>

/* These rows hold whole threads, and so have switches and delay. The others have instances. */
#define BY_TASKS     (TALLYTRACE_BY_THREAD | TALLYTRACE_BY_PROCESS | TALLYTRACE_BY_CGROUP)
#define BY_INSTANCES (TALLYTRACE_BY_SYSCALL | TALLYTRACE_BY_IRQ | TALLYTRACE_BY_SPAN)

struct grouping {
	unsigned int by; /* one TALLYTRACE_BY_ bit */
	const char *word; /* for --by, and the kind of its rows */
	const char *table; /* as in a report */
	const char *title;
	char key; /* in top */
};

/* Ends with a row of zeros. */
extern const struct grouping groupings[];

/* For 0, returns the grouping with one row for everything. */
const struct grouping *grouping_of(unsigned int by);
/* Adds the bits for a list with commas to @by. Returns false after an error message. */
bool grouping_parse(const char *text, unsigned int *by);

#endif

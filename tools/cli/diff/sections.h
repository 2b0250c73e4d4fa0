/* SPDX-License-Identifier: MIT */
/* A section is a table of the report that diff compares. */
#ifndef TALLYTRACE_DIFF_SECTIONS_H
#define TALLYTRACE_DIFF_SECTIONS_H

#include <stddef.h>

enum section_flags {
	HAS_INSTANCES = 1, /* a row has elapsed times and percentiles */
	HAS_PERIODS = 2, /* a row has the sum of its samples' periods in place of the counters */
	HAS_TOTALS =
		4, /* a row has periods too, and each figure also with what its function called */
};

struct section {
	const char *name; /* the table's, in a report and in diff */
	const char *title;
	const char *count; /* the key of a row's count; with NULL, rows of one name are counted */
	unsigned int flags;
};

/* These two come first in @sections. The workload is no table of a report, but among its facts. */
enum {
	SECTION_WORKLOAD,
	SECTION_SUMMARY
};

/* A set of sections is a uint32_t. */
#define SECTIONS_MAX 32

/* It ends with a row of zeros. */
extern const struct section sections[];

/* Returns their names, and then NULL. */
const char *const *section_names(void);
/* Returns -1 if there is none of that name. */
int section_find(const char *name);

#endif

// SPDX-License-Identifier: MIT
/* Prints how many page faults each cgroup takes in one second. It needs the module, and root. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include <tallytrace.h>

static int print_row(const struct tallytrace_row *row, void *unused)
{
	const char *path = tallytrace_row_name(row, TALLYTRACE_BY_CGROUP);
	uint64_t faults;
	int gaps = tallytrace_row_counter(row, 0, &faults);

	(void)unused;
	if (tallytrace_row_kind(row) == TALLYTRACE_ROW_OVERFLOW)
		path = "[other cgroups]";
	if (path)
		printf("%" PRIu64 "%s\t%s\n", faults, gaps ? " or more" : "", path);
	return 0;
}

int main(void)
{
	struct tallytrace_sums *sums;

	if (tallytrace_sums_create(TALLYTRACE_BY_CGROUP, 0, 0, NULL, 0, &sums) ||
	    tallytrace_sums_add_counter(sums, "page-faults") < 0 || tallytrace_sums_start(sums))
		errx(1, "%s", tallytrace_error());
	sleep(1);
	if (tallytrace_sums_read(sums, 0) ||
	    tallytrace_sums_rows(sums, TALLYTRACE_BY_CGROUP, print_row, NULL))
		errx(1, "%s", tallytrace_error());
	tallytrace_sums_destroy(sums);
	return 0;
}

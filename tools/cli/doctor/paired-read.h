/* SPDX-License-Identifier: MIT */
/* One counter, read through the module and through perf's read(2) at nearly the same moment. */
#ifndef TALLYTRACE_DOCTOR_PAIRED_READ_H
#define TALLYTRACE_DOCTOR_PAIRED_READ_H

#include <stdint.h>

#define NR_VIEWS 3

/*
 * The arrays go by enum tallytrace_view. perf has no call view, so its thread count is used there.
 */
struct reading {
	uint64_t ours[NR_VIEWS];
	uint64_t perf_before[NR_VIEWS], perf_after[NR_VIEWS];
};

struct paired_reader;

/*
 * The reader is for the calling thread. These return a negative errno, with a text in
 * tallytrace_error().
 */
int paired_open(const char *counter, struct paired_reader **reader);
void paired_close(struct paired_reader *reader);

/* Moves to @cpu, and has perf count there. Returns -EOPNOTSUPP if that CPU lacks the counter. */
int paired_visit(struct paired_reader *reader, unsigned int cpu);
/* Reads on the CPU last visited, at the end of a system call that faults in @pages new pages. */
int paired_read(struct paired_reader *reader, unsigned int pages, struct reading *reading);

#endif

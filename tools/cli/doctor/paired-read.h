/* SPDX-License-Identifier: MIT */
/* One counter, read through the module and through perf's read(2) at nearly the same moment. */
#ifndef TALLYTRACE_DOCTOR_PAIRED_READ_H
#define TALLYTRACE_DOCTOR_PAIRED_READ_H

#include <stdint.h>

#define NR_VIEWS 3

/* Arrays are by enum tallytrace_view. perf has no call view, so its thread's count stands in. */
struct reading {
	uint64_t ours[NR_VIEWS];
	uint64_t perf_before[NR_VIEWS], perf_after[NR_VIEWS];
};

struct witness;

/* For the calling thread. These give a negative errno, and a text in tallytrace_error(). */
int witness_open(const char *counter, struct witness **witness);
void witness_close(struct witness *witness);

/* Moves to @cpu, and has perf count there. Gives -EOPNOTSUPP if that CPU lacks the counter. */
int witness_visit(struct witness *witness, unsigned int cpu);
/* Reads on the CPU last visited, at the end of a system call that faults in @pages new pages. */
int witness_read(struct witness *witness, unsigned int pages, struct reading *reading);

#endif

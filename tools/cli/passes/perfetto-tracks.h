/* SPDX-License-Identifier: MIT */
/* The ids under which Perfetto gets each thread and each CPU's tracks. */
#ifndef TALLYTRACE_PASSES_PERFETTO_TRACKS_H
#define TALLYTRACE_PASSES_PERFETTO_TRACKS_H

#include <stddef.h>
#include <stdint.h>

#include "analysis/analysis.h"

struct track {
	int64_t pid, tid;
};

/* To Perfetto, each CPU is a process with these threads. */
enum cpu_track {
	TRACK_THREADS,
	TRACK_INTERRUPTS,
	TRACK_UNKNOWN, /* stands for a thread that the trace does not show */
	CPU_TRACKS
};

extern const char *const cpu_track_names[CPU_TRACKS];

/* Returns a tid for each thread, by serial: its own, unless an earlier thread had that. */
int64_t *assign_tids(const struct analysis *analysis);
struct track thread_track(const int64_t *tids, const struct thread *thread);
struct track cpu_track(size_t cpu, enum cpu_track which);

#endif

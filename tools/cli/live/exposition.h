/* SPDX-License-Identifier: MIT */
/* The metrics of tallytrace serve. docs/metrics.md lists them. */
#ifndef TALLYTRACE_LIVE_EXPOSITION_H
#define TALLYTRACE_LIVE_EXPOSITION_H

#include <stdbool.h>
#include <stdint.h>

#include <glib.h>

#include "live/listing.h"
#include "trace/metrics.h"

#define BY_SERVED (TALLYTRACE_BY_CGROUP | TALLYTRACE_BY_SYSCALL | TALLYTRACE_BY_CPU)
/* A row has a byte of bits for the reasons of a counter's gaps. */
#define GAP_REASONS 8

/* Everything is since the start. */
struct exposition {
	const struct metrics *metrics;
	GPtrArray *listings; /* one for each grouping that is served */
	uint64_t gaps[FIGURE_METRICS][GAP_REASONS]; /* how many reads found one */
	uint64_t lost, memory, dropped_clients;
};

/* Returns false after an error message if two metrics would get the same name. */
bool exposition_check_names(const struct metrics *metrics);
GString *exposition_write(const struct exposition *exposition);

#endif

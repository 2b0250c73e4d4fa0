/* SPDX-License-Identifier: MIT */
/* The counts of several runs on two sides, matched by name. */
#ifndef TALLYTRACE_DIFF_COMPARISON_H
#define TALLYTRACE_DIFF_COMPARISON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <glib.h>

#include "analysis/analysis.h"

enum {
	BEFORE,
	AFTER,
	SIDES
};

enum section {
	SECTION_WORKLOAD,
	SECTION_SUMMARY,
	SECTION_THREADS,
	SECTION_PROCESSES,
	SECTION_CALLS,
	SECTION_INTERRUPTS,
	SECTION_SPANS,
	SECTION_SYMBOLS,
	SECTIONS
};

extern const char *const section_names[];

static inline bool section_has_instances(enum section section)
{
	return section >= SECTION_CALLS && section <= SECTION_SPANS;
}

/* An entry has this quantity besides its metrics: the number of its calls, threads or samples. */
#define QUANTITY_COUNT METRICS_MAX
/* A symbol has one metric, the sum of its samples' periods. */
#define QUANTITY_PERIOD 0

struct comparison_entry {
	enum section section;
	char *name;
	char *detail; /* a symbol's object and sampler; or "" */
	uint64_t unknown; /* the metrics for which some run has no figure */
	uint64_t lacked; /* those that a CPU lacked while it ran there */
	uint64_t values[]; /* for each run, those of the metrics and then the count */
};

struct comparison {
	size_t runs[SIDES];
	size_t added;
	struct metrics metrics; /* the first run's */
	uint64_t shared; /* those of them that every run has */
	uint64_t gapped; /* those with a gap in some run */
	uint64_t at_switch, at_events; /* those that some run read only at switches, and some not */
	bool cut; /* part of some run is missing, so even its totals are too low */
	size_t followed; /* how many runs followed a process */
	bool workload_unknown; /* a run does not show which threads were followed */
	GPtrArray *entries;
	GHashTable *index; /* a set of @entries */
	GPtrArray *notes;
	GPtrArray *remarks; /* the runs' own notes, each with the runs that have it */
	bool has_stream[CPUS_MAX], streamless[CPUS_MAX]; /* in some run */
	bool left_out[CPUS_MAX]; /* some run was recorded with --cpu and has no stream from there */
	bool cpus_differ; /* another run does have a stream from such a CPU */
};

struct change {
	double mean[SIDES];
	double deviation[SIDES]; /* NAN for a side with one run */
	double noise; /* what the means could differ by, at 95%, by chance; NAN if it is not known */
};

void comparison_init(struct comparison *comparison);
/* The runs come in order, those of BEFORE first. Each must have run symbols_pass. */
void comparison_add(struct comparison *comparison, const struct analysis *analysis);
/* Call it after the last run. */
void comparison_finish(struct comparison *comparison);
const struct comparison_entry *comparison_find(const struct comparison *comparison,
					       enum section section, const char *name);
/* Returns the metrics for which an entry has no figure. */
uint64_t comparison_unknown(const struct comparison *comparison,
			    const struct comparison_entry *entry);
struct change comparison_change(const struct comparison *comparison,
				const struct comparison_entry *entry, size_t quantity);
void comparison_clear(struct comparison *comparison);

#endif

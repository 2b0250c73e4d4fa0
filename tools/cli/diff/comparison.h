/* SPDX-License-Identifier: MIT */
/* The figures of several reports on two sides, matched by name. */
#ifndef TALLYTRACE_DIFF_COMPARISON_H
#define TALLYTRACE_DIFF_COMPARISON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <glib.h>

#include "diff/noise.h"
#include "diff/sections.h"
#include "table/table.h"
#include "trace/metrics.h"
#include "util/cpus.h"

/*
 * A quantity is something that is compared. It is a metric; or the number of a row's calls, threads
 * or samples; or a statistic. That is a figure of its instances, such as "elapsed" or
 * "instructions.p99", or of a function's samples, such as "period" or "instructions.total".
 */
#define QUANTITY_COUNT	    METRICS_MAX
#define QUANTITY_STATISTICS (QUANTITY_COUNT + 1)
/* This statistic ranks the functions of a profile by default. */
#define STATISTIC_PERIOD QUANTITY_STATISTICS
/* A symbol has one metric, the sum of its samples' periods. */
#define QUANTITY_PERIOD 0

/* These are the two entries of SECTION_WORKLOAD. */
#define ENTRY_WORKLOAD	   "workload"
#define ENTRY_UNATTRIBUTED "unattributed"

static inline bool section_has_statistics(size_t section)
{
	return sections[section].flags & (HAS_INSTANCES | HAS_TOTALS);
}

struct comparison_entry {
	size_t section;
	char *name;
	char *detail; /* a symbol's object and sampler; or "" */
	uint64_t lacked; /* the metrics that a CPU lacked while it ran there */
	size_t seen; /* the number of the last run that had it, from 1 */
	double values[]; /* for each run, those of the quantities; NAN where there is no figure */
};

struct comparison {
	size_t runs[SIDES];
	size_t added;
	const char *narrowing; /* the options that diff was given, or NULL */
	bool narrowed; /* the runs so far are */
	struct metrics metrics; /* the first run's */
	GPtrArray *entries;
	GHashTable *index; /* a set of @entries */
	GPtrArray *statistics; /* their keys */
	uint64_t shared; /* the metrics that every run has */
	uint64_t gapped; /* those with a gap in some run */
	uint64_t at_switch, at_events; /* those that some run read only at switches, and some not */
	bool cut; /* part of some run is missing, so even its totals are too low */
	bool workload_unknown; /* a run does not show which threads were followed */
	bool lossy; /* some run has lost events */
	bool doubtful; /* some report has notes, and is too old to have the facts behind them */
	size_t followed; /* how many runs followed a process */
	size_t traced; /* how many come from a trace, and not from tallytrace stat */
	GPtrArray *flames; /* for diff/flames.c; NULL unless they are to be drawn */
	GPtrArray *notes;
	GPtrArray *remarks; /* the runs' own notes, each with the runs that have it */
	char *lacking[SECTIONS_MAX]; /* the first run that lacks some of a section; or NULL */
	bool has_stream[CPUS_MAX], streamless[CPUS_MAX]; /* in some run */
	bool left_out[CPUS_MAX]; /* some run was recorded with --cpu and has no stream from there */
	bool cpus_differ; /* another run does have a stream from such a CPU */
};

void comparison_init(struct comparison *comparison);
/* Has the statistic of this spelling kept, if it is one. Call it before the first run. */
void comparison_want(struct comparison *comparison, const char *spelling);
/* Call it after the last run. */
void comparison_finish(struct comparison *comparison);
void comparison_clear(struct comparison *comparison);

const struct comparison_entry *comparison_find(const struct comparison *comparison, size_t section,
					       const char *name);
/* The means are NAN where the entry has no figure. */
struct change comparison_change(const struct comparison *comparison,
				const struct comparison_entry *entry, size_t quantity);

/* Returns the quantity of this spelling if every run has it, or else -1 after an error message. */
int quantity_require(const struct comparison *comparison, const char *spelling);
const char *quantity_name(const struct comparison *comparison, size_t quantity);
/* Returns the metric whose losses make a quantity wrong. */
size_t quantity_metric(const struct comparison *comparison, size_t quantity);
/* A percentile is of one instance, so it cannot be added up, and a run without the row has none. */
bool quantity_is_percentile(const struct comparison *comparison, size_t quantity);
/* Returns the enum section_flags that a section needs to have this quantity. */
unsigned int quantity_needs(const struct comparison *comparison, size_t quantity);
unsigned int quantity_style(const struct comparison *comparison, size_t quantity);

/* The rest is for add-report.c. */

/* Finds an entry, or adds it with zeros. */
struct comparison_entry *comparison_entry(struct comparison *comparison, size_t section,
					  const char *name, const char *detail);
/* Adds @value to the present run's. It is NAN if the run has the row but not the figure. */
void comparison_add_value(const struct comparison *comparison, struct comparison_entry *entry,
			  size_t quantity, double value);
/* Takes @note, and stores it once with all the runs that have it. */
void comparison_remark(struct comparison *comparison, const char *path, char *note);

#endif

/* SPDX-License-Identifier: MIT */
/* A listing has the rows of one grouping, added up over one or more reads of sums. */
#ifndef TALLYTRACE_LIVE_LISTING_H
#define TALLYTRACE_LIVE_LISTING_H

#include <stdbool.h>
#include <stdint.h>

#include <glib.h>
#include <tallytrace.h>

#include "live/figures.h"
#include "live/grouping.h"

struct listed {
	char *name;
	const char *kind;
	bool is_rest; /* it holds what no named row has, as [irq] does */
	bool is_no_thread; /* a rest of interrupts or idle time, which never waits for a CPU */
	/*
	 * The key of a thread or process, the id of a cgroup, or the number of a CPU or interrupt.
	 * The first three are 0 in a listing @by_name.
	 */
	uint64_t id;
	uint64_t tid, pid; /* or 0 */
	uint64_t seen_at; /* the listing's @elapsed when this last grew; 0 if it never did */
	struct figures figures;
};

/* Leaves only the threads of one row of another listing. */
struct within {
	unsigned int by; /* or 0 for all */
	uint64_t id;
};

struct listing {
	const struct grouping *grouping;
	size_t nr_metrics;
	/* These four may be set before the first read. */
	bool is_narrow; /* the scope leaves out some threads, so idle time is not a part of it */
	bool by_name; /* rows of one name are one row */
	struct within within;
	size_t max_rows; /* further names go to the overflow; 0 for no limit */

	GPtrArray *rows; /* of struct listed, in no order */
	struct listed *overflow; /* one of those, which is there even if it is empty */
	size_t nr_named; /* how many of them are no rest */
	uint64_t by_threads[FIGURE_METRICS]; /* what known threads spent of the total */
	struct figures total; /* of all rows */
	uint64_t elapsed, lost;
	GHashTable *index;
};

struct listing *listing_create(unsigned int by, size_t nr_metrics);
void listing_destroy(struct listing *listing);
/* Adds the rows that @sums hold. Returns false if that fails, with the reason in tallytrace_error(). */
bool listing_add(struct listing *listing, const struct tallytrace_sums *sums);
/* Removes a named row, and puts the last in its place. */
void listing_remove(struct listing *listing, size_t index);
bool listed_is_same(const struct listed *a, const struct listed *b);

#endif

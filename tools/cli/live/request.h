/* SPDX-License-Identifier: MIT */
/* What stat, top and serve are asked to count, and the options for that, which they share. */
#ifndef TALLYTRACE_LIVE_REQUEST_H
#define TALLYTRACE_LIVE_REQUEST_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include <glib.h>
#include <tallytrace.h>

#include "trace/metrics.h"
#include "util/cpus.h"
#include "workload/targets.h"

/* The others are known by their letters: a, C, e, G, p, s and u. A command's own come after these. */
enum {
	REQUEST_BY = UCHAR_MAX + 1,
	REQUEST_LIMIT,
	REQUEST_MAX_ROWS,
	REQUEST_ALL_USER,
	REQUEST_ALL_KERNEL,
	REQUEST_END
};

struct request {
	unsigned int by; /* TALLYTRACE_BY_ bits */
	bool all_processes;
	struct targets targets;
	struct cpus *cpus; /* or NULL for all */
	GPtrArray *cgroups; /* of paths */
	uint64_t max_rows; /* or 0 for the library's default */
	const char *sort; /* or NULL */
	uint64_t limit; /* of the rows that are shown; 0 for all */
	bool has_limit;

	GPtrArray *event_lists; /* the values of -e */
	const char *mode; /* "u", "k" or "": the modifier for counters that have neither */
	bool no_defaults, detailed;
	GPtrArray *counters; /* of struct counter; request_prepare() fills it */
	struct metrics metrics; /* their names, in the same order */
};

void request_init(struct request *request);
void request_clear(struct request *request);

/* These three return false after an error message. */
bool request_take(struct request *request, int option, const char *text);
/* Checks the options together, and reads the counters' names. It needs no module. */
bool request_check(struct request *request);
/* Loads the module, and adds those of the default counters that this machine has room for. */
bool request_prepare(struct request *request);

/*
 * Starts sums with the key @by. They are of @child and its children, unless that is 0. Returns NULL
 * if that fails, with the reason in tallytrace_error().
 */
struct tallytrace_sums *request_start(const struct request *request, unsigned int by, pid_t child);

/* Tells whether options leave out some threads. */
static inline bool request_is_narrow(const struct request *request)
{
	return request->targets.count || request->cgroups->len;
}

#endif

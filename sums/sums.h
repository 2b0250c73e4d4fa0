/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One set of sums, as a descriptor holds it: setting it up, starting and stopping it, and reading
 * its intervals. The caller of each function but the first two holds its @lock.
 */
#ifndef TALLYTRACE_SUMS_SUMS_H
#define TALLYTRACE_SUMS_SUMS_H

#include <linux/cpumask.h>
#include <linux/mutex.h>

#include "counter/spec.h"
#include "sums/plan.h"
#include "sums/table.h"

struct lttng_tally;

enum lttng_sums_state {
	LTTNG_SUMS_NEW,
	LTTNG_SUMS_STARTED,
	LTTNG_SUMS_STOPPED,
};

struct lttng_sums {
	struct mutex lock; /* it is taken before any other of ours */
	enum lttng_sums_state state;
	struct lttng_sums_plan plan;
	unsigned long needs; /* enum lttng_sums_need, as bits */
	cpumask_var_t cpus;
	struct lttng_tally **tallies; /* by CPU, from the start on; NULL for one that is left out */
	struct pid *awaited; /* the process that is followed from its exec on; or NULL */
	/* When the present interval began and when the sums stopped, and the losses until then. */
	struct lttng_sums_moment {
		u64 time;
		unsigned long lost;
	} began, stopped;
};

/* An empty @cpus is refused. */
struct lttng_sums *lttng_sums_create(const struct tallytrace_abi_sums *request,
				     const struct cpumask *cpus);
void lttng_sums_destroy(struct lttng_sums *sums);

int lttng_sums_add_counter(struct lttng_sums *sums, const struct lttng_spec *spec,
			   const char *name);
int lttng_sums_follow(struct lttng_sums *sums, pid_t pid, bool from_exec);
int lttng_sums_add_cgroup(struct lttng_sums *sums, int fd);
int lttng_sums_start(struct lttng_sums *sums);
int lttng_sums_stop(struct lttng_sums *sums);

int lttng_sums_end_interval(struct lttng_sums *sums, struct tallytrace_abi_interval *interval);
/* A row of the interval that has ended, or NULL if there is none of that number. */
const struct lttng_row *lttng_sums_row(const struct lttng_sums *sums, unsigned int cpu,
				       unsigned int number);

/* For sums/scope.c. */
int lttng_sums_check_new(const struct lttng_sums *sums, const char *what);
void lttng_sums_free_scope(struct lttng_sums *sums);

#endif

/* SPDX-License-Identifier: MIT */
/*
 * Adds up costs by call stack. There is one profile for each sampler, one for each other event
 * that was recorded with stacks, and one of the time that threads were blocked.
 */
#ifndef TALLYTRACE_PASSES_PROFILE_H
#define TALLYTRACE_PASSES_PROFILE_H

#include <stdbool.h>
#include <stdint.h>

#include <glib.h>

#include "analysis/pass.h"
#include "analysis/stacks.h"

enum profile_kind {
	PROFILE_SAMPLES,
	PROFILE_EVENTS,
	PROFILE_OFF_CPU
};

struct profile_cost {
	uint64_t samples; /* or events, or waits */
	uint64_t period; /* the sum of the samples' periods; or events; or nanoseconds blocked */
	/*
	 * By metric, what the sampled threads counted since their previous samples. It is an
	 * estimate of what the sampled code cost. Only the profile's @metrics mean anything.
	 */
	uint64_t *counts;
};

/* One stack, in the threads of one name. */
struct profile_stack {
	const struct call_stack *stack;
	const char *comm;
	/* These are NO_TID and NULL unless profile_options.by_thread is set, and they are known. */
	int32_t pid, tid;
	const struct cgroup *cgroup;
	struct profile_cost cost;
};

/* @total has each stack with the function once, however often the function recurs in it. */
struct profile_function {
	const struct function *function;
	struct profile_cost self, total;
};

struct profile {
	enum profile_kind kind;
	char *name; /* the sampler's, as in the table of symbols; the event's; or "off-cpu" */
	uint64_t metrics; /* those that the costs have counts of; none but for samples */
	bool has_callers; /* false if the samples were recorded without stacks */
	struct profile_cost total;
	GPtrArray *stacks; /* of struct profile_stack, the greatest period first */
	GPtrArray *functions; /* of struct profile_function, the greatest period of its own first */
};

/* Zeros give the defaults. */
struct profile_options {
	const char *span; /* only what happens inside the spans of this name */
	const char *event; /* only the samplers and events that this pattern matches */
	const char *function; /* only the stacks with a function of this name */
	bool by_thread;
	bool by_comm; /* even samples with no stacks go by their threads' names, and not by "[all]" */
	bool by_total; /* the table of functions is ranked by their costs with their callees */
};

/* report_add_passes() adds this pass. Others add it with analysis_add_pass(). */
extern const struct pass profile_pass;

/* Call it after the pass has been added, and before analysis_run(). The strings must last. */
void profile_configure(struct analysis *analysis, const struct profile_options *options);
/*
 * After analysis_run(), returns the struct profile that have any stack, in the order of their
 * kinds. Within a kind, that with the most samples comes first.
 */
const GPtrArray *profiles_of(const struct analysis *analysis);
const struct profile_options *profile_options_of(const struct analysis *analysis);
/* Tells whether the present event is in the span of the options. True if there is no such span. */
bool profile_span_has(const struct analysis *analysis, const struct event *event);

/* Adds @from to @to, which gets its counts with their first use, and must be cleared. */
void profile_cost_add(struct profile_cost *to, const struct profile_cost *from, size_t width);
void profile_cost_clear(struct profile_cost *cost);

#endif

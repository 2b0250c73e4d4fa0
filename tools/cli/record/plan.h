/* SPDX-License-Identifier: MIT */
/* What the command line of tallytrace record asks for. Making it needs no module. */
#ifndef TALLYTRACE_RECORD_PLAN_H
#define TALLYTRACE_RECORD_PLAN_H

#include <stdbool.h>
#include <stdint.h>

#include <glib.h>
#include <tallytrace.h>

#include "syntax/counter-list.h"
#include "util/cpus.h"
#include "workload/targets.h"

/* record passes on its command's status, so its own failure has a rare one, as with env(1). */
#define STATUS_RECORD_FAILED 125

struct rule {
	enum tallytrace_source source;
	char *what; /* a tracepoint may be in perf's spelling, and a uprobe may name a symbol */
	char *function; /* what a probe is called in the source; or NULL */
	struct tallytrace_filter *filter;
	const char *filter_text; /* or NULL */
	struct call_graph call_graph; /* its own terms */
};

/* A condition is tested at the end of one of these. */
enum subject {
	SUBJECT_CALL,
	SUBJECT_SPAN,
	SUBJECT_FUNCTION,
	SUBJECTS
};

struct plan {
	const char *output;
	bool force, quiet, no_defaults;
	bool all_processes;
	struct targets targets;
	char **command; /* or NULL */
	struct cpus *cpus; /* or NULL for all */
	uint64_t duration_ns; /* or 0 */
	uint64_t buffer_size; /* of each CPU; 0 for the default */
	GPtrArray *rules; /* of struct rule */
	GPtrArray *contexts; /* of strings */
	GPtrArray *counters, *samplers; /* of struct counter */
	bool names_counters; /* counters were named, and replace the default ones */
	bool ctf_2; /* in place of CTF 1.8 */
	bool at_switch; /* hardware counters are read only at context switches */
	uint64_t sample_period, sample_frequency; /* at most one is not 0 */
	bool has_default_frequency; /* the user gave neither */
	bool samples; /* with the default counter, if @samplers is empty */
	bool samples_optional; /* only -g asks for them, so the recording can do without */
	/* This is for samples, blocking switches and @rules. -g and --stacks alone are @contexts. */
	struct call_graph call_graph;
	unsigned int stack_kinds; /* TALLYTRACE_STACK_KERNEL, TALLYTRACE_STACK_USER or both */
	bool default_stacks; /* the default events get @call_graph too */
	const char *mode; /* "u", "k" or "": the modifier for counters that have neither */
	GPtrArray *notes; /* of strings: where the options mean something else than in perf */

	bool flight;
	const char *when; /* or NULL */
	struct tallytrace_filter *condition; /* @when, compiled */
	enum subject subject; /* of @when */
	uint64_t after_ns;
	uint64_t max_snapshots; /* or 0 */
};

void plan_init(struct plan *plan);
void plan_clear(struct plan *plan);

static inline bool rule_is_syscall(const struct rule *rule)
{
	return rule->source >= TALLYTRACE_SYSCALL && rule->source <= TALLYTRACE_SYSCALL_EXIT;
}

static inline bool rule_is_return_probe(const struct rule *rule)
{
	return rule->source == TALLYTRACE_KRETPROBE || rule->source == TALLYTRACE_URETPROBE;
}

bool plan_names_calls(const struct plan *plan);

#endif

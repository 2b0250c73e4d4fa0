/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The names of perf's generic and cache counters. In the name of a field, such as
 * perf_cpu_cache_misses, each "-" becomes "_".
 */
#ifndef _UAPI_TALLYTRACE_COUNTER_NAMES_H
#define _UAPI_TALLYTRACE_COUNTER_NAMES_H

#include <linux/perf_event.h>
#include <linux/types.h>

struct tallytrace_generic_counter {
	__u32 type; /* as in struct perf_event_attr, and so is @config */
	__u32 config;
	const char *names[3]; /* the one that fields get, then its aliases; the rest are NULL */
};

static const struct tallytrace_generic_counter tallytrace_generic_counters[] = {
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, { "cycles", "cpu-cycles" } },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, { "instructions" } },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, { "cache-references" } },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, { "cache-misses" } },
	{ PERF_TYPE_HARDWARE,
	  PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
	  { "branches", "branch-instructions" } },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, { "branch-misses" } },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES, { "bus-cycles" } },
	{ PERF_TYPE_HARDWARE,
	  PERF_COUNT_HW_STALLED_CYCLES_FRONTEND,
	  { "stalled-cycles-frontend", "idle-cycles-frontend" } },
	{ PERF_TYPE_HARDWARE,
	  PERF_COUNT_HW_STALLED_CYCLES_BACKEND,
	  { "stalled-cycles-backend", "idle-cycles-backend" } },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES, { "ref-cycles" } },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, { "cpu-clock" } },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, { "task-clock" } },
	{ PERF_TYPE_SOFTWARE,
	  PERF_COUNT_SW_PAGE_FAULTS,
	  { "page-faults", "faults", "page-fault" } },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, { "context-switches", "cs" } },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, { "cpu-migrations", "migrations" } },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, { "minor-faults" } },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, { "major-faults" } },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, { "alignment-faults" } },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS, { "emulation-faults" } },
};

/* A cache counter's name is a cache, "-" and an access, such as "LLC-load-misses". */

/* The index is an enum perf_hw_cache_id. */
static const char *const tallytrace_caches[] = {
	"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
};

/* The indexes are an enum perf_hw_cache_op_id and an enum perf_hw_cache_op_result_id. */
static const char *const tallytrace_cache_accesses[][2] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

/* The config of a counter whose type is PERF_TYPE_HW_CACHE, from those three indexes. */
#define TALLYTRACE_CACHE_CONFIG(cache, operation, result) \
	((cache) | (operation) << 8 | (result) << 16)

#endif

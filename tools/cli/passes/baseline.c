// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include <glib.h>

#include "passes/baseline.h"

static void put_list(struct table *table, GString *list, const char *key)
{
	table_put(table, STYLE_TEXT | DETAIL, text_cell(list->str), "%s", key);
	g_string_free(list, true);
}

static GString *metric_list(const struct analysis *analysis, uint64_t metrics)
{
	GString *list = g_string_new(NULL);

	for (size_t i = METRIC_COUNTERS; i < analysis->width; i++) {
		if (metrics & METRIC_BIT(i))
			g_string_append_printf(list, "%s%s", list->len ? "," : "",
					       analysis->facts.metrics.names[i]);
	}
	return list;
}

void put_metric_names(struct table *table, const struct analysis *analysis, uint64_t metrics,
		      const char *key)
{
	if (metrics >> METRIC_COUNTERS)
		put_list(table, metric_list(analysis, metrics), key);
}

static void put_cpus(struct table *about, const bool *chosen, const char *key)
{
	GString *list = g_string_new(NULL);

	for (size_t cpu = 0; cpu < CPUS_MAX; cpu++) {
		if (chosen[cpu])
			g_string_append_printf(list, "%s%zu", list->len ? "," : "", cpu);
	}
	put_list(about, list, key);
}

static void put_flag(struct table *about, bool value, const char *key)
{
	table_put(about, STYLE_COUNT, count_cell(value), "%s", key);
}

static void put_workload(struct table *about, const struct analysis *analysis)
{
	uint64_t counts[METRICS_MAX] = {}, threads = 0, lacked = 0;

	for (size_t i = 0; i < analysis->threads->len; i++) {
		const struct thread *thread = analysis->threads->pdata[i];

		if (!thread_is_listed(thread) || !thread->followed)
			continue;
		counts_add(counts, thread->own, analysis->width);
		lacked |= thread->lacked;
		threads++;
	}
	table_put(about, STYLE_COUNT, count_cell(threads), "count.workload");
	put_metric_names(about, analysis, lacked, "lacks.workload");
	for (size_t i = 0; i < analysis->width; i++) {
		const char *name = analysis->facts.metrics.names[i];

		table_put(about, STYLE_COUNT, count_cell(counts[i]), "%s.workload", name);
		table_put(about, STYLE_COUNT, count_cell(analysis->parts[PART_UNATTRIBUTED][i]),
			  "%s.unattributed", name);
	}
}

void put_baseline_facts(struct table *about, const struct analysis *analysis)
{
	const struct side_files *side = &analysis->side;

	put_list(about, metric_list(analysis, ALL_METRICS), "counters");
	put_metric_names(about, analysis, analysis->uncounted, "gaps");
	put_metric_names(about, analysis, analysis->facts.at_switch, "at-switch");
	put_flag(about, analysis->facts.cut || analysis->facts.late_start, "incomplete");
	put_cpus(about, analysis->facts.has_stream, "cpus");
	put_cpus(about, analysis->streamless, "cpus-missing");
	put_flag(about, side->cpus_left_out, "cpus-chosen");
	table_put(about, STYLE_TEXT, text_cell(side->followed ? SCOPE_PROCESS : SCOPE_SYSTEM),
		  "scope");
	put_flag(about, side->pid_namespace && !side->all_calls, "workload-unknown");
	put_workload(about, analysis);
}

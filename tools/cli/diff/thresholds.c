// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "diff/thresholds.h"
#include "util/message.h"
#include "util/status.h"
#include "util/suggest.h"

struct threshold {
	const char *text;
	char *parts; /* a copy, which the next two point into */
	const char *name, *counter;
	enum section section;
	double limit;
	bool percent;
};

static bool parse_limit(struct threshold *threshold, const char *text)
{
	static const char prefixes[] = "kMG";
	char *end;

	if (!isdigit((uint8_t)*text))
		return false;
	threshold->limit = strtod(text, &end);
	threshold->percent = *end == '%';
	if (*end && strchr(prefixes, *end))
		threshold->limit *= pow(1000, (double)(strchr(prefixes, *end) - prefixes + 1));
	else if (!threshold->percent)
		return !*end && isfinite(threshold->limit);
	return !end[1] && isfinite(threshold->limit);
}

/* A name may hold slashes, as those of kernel threads do. */
static bool parse_subject(struct threshold *threshold)
{
	char *first = strchr(threshold->parts, '/'), *last = strrchr(threshold->parts, '/');

	threshold->section = SECTION_WORKLOAD;
	threshold->name = "workload";
	threshold->counter = last ? last + 1 : threshold->parts;
	if (!last)
		return *threshold->counter;
	if (first == last)
		return false;
	*first = '\0';
	*last = '\0';
	threshold->name = first + 1;
	for (threshold->section = SECTION_SUMMARY; threshold->section < SECTION_SYMBOLS;
	     threshold->section++) {
		if (!strcmp(section_names[threshold->section], threshold->parts))
			return *threshold->counter;
	}
	return false;
}

struct threshold *threshold_parse(const char *text)
{
	struct threshold *threshold = g_malloc0(sizeof(*threshold));
	char *equals;

	threshold->text = text;
	threshold->parts = g_strdup(text);
	equals = strrchr(threshold->parts, '=');
	if (equals)
		*equals = '\0';
	if (equals && parse_limit(threshold, equals + 1) && parse_subject(threshold))
		return threshold;
	complain(
		"--fail-over takes [TABLE/NAME/]COUNTER=LIMIT, as in instructions=5%% or syscalls/read/page-faults=2k, not \"%s\"; TABLE is summary, threads, processes, syscalls, interrupts or spans",
		text);
	threshold_destroy(threshold);
	return NULL;
}

void threshold_destroy(void *threshold)
{
	free(((struct threshold *)threshold)->parts);
	free(threshold);
}

int shared_metric(const struct comparison *comparison, const char *spelling)
{
	int metric = metric_require(&comparison->metrics, spelling, "the first trace");

	if (metric < 0 || (comparison->shared & METRIC_BIT(metric)))
		return metric;
	complain("not every trace has the counter %s", comparison->metrics.names[metric]);
	return -1;
}

static const struct comparison_entry *find_subject(const struct threshold *threshold,
						   const struct comparison *comparison)
{
	const struct comparison_entry *found = comparison_find(comparison, threshold->section,
							       threshold->name);
	GPtrArray *names;
	char *hint;

	if (found)
		return found;
	names = g_ptr_array_new();
	for (size_t i = 0; i < comparison->entries->len; i++) {
		const struct comparison_entry *entry = comparison->entries->pdata[i];

		if (entry->section == threshold->section)
			g_ptr_array_add(names, entry->name);
	}
	hint = suggestion(threshold->name, names);
	complain("no trace has \"%s\" among its %s; %s", threshold->name,
		 section_names[threshold->section], hint);
	free(hint);
	g_ptr_array_unref(names);
	return NULL;
}

/*
 * Returns why missing counts could reverse the verdict, or NULL if they cannot. @excess is how far
 * the growth is above the limit.
 */
static const char *why_undecided(const struct threshold *threshold,
				 const struct comparison *comparison,
				 const struct comparison_entry *entry, int metric, double excess)
{
	const struct comparison_entry *rest = comparison_find(comparison, SECTION_SUMMARY,
							      "unattributed");
	struct change hidden = comparison_change(comparison, rest, (size_t)metric);
	size_t runs = comparison->runs[BEFORE] + comparison->runs[AFTER];

	if (comparison->cut)
		return "part of a trace is missing, cut off or overwritten";
	if (comparison->cpus_differ)
		return "some traces leave out CPUs that others have";
	if (comparison->gapped & METRIC_BIT(metric))
		return "the counter has gaps";
	if (entry->lacked & METRIC_BIT(metric))
		return "some of it ran on CPUs that do not have the counter";
	if (comparison->at_switch & comparison->at_events & METRIC_BIT(metric))
		return "only some traces were recorded with --at-switch, which charges interrupts to threads";
	if (threshold->section == SECTION_WORKLOAD && comparison->followed &&
	    comparison->followed < runs)
		return "some traces are of one process and some of the whole system";
	if (threshold->section == SECTION_WORKLOAD && comparison->workload_unknown)
		return "in a PID namespace, only a recording of all system calls shows the command's threads";
	if (threshold->section == SECTION_SUMMARY &&
	    (!strcmp(threshold->name, "total") || !strcmp(threshold->name, "unattributed")))
		return NULL;
	if (excess > 0 ? excess <= hidden.mean[BEFORE] : excess + hidden.mean[AFTER] > 0)
		return "too much is unattributed";
	return NULL;
}

int threshold_check(const struct threshold *threshold, const struct comparison *comparison,
		    struct table *table)
{
	bool of_count = !strcmp(threshold->counter, "count");
	int metric = of_count ? METRIC_EVENTS : shared_metric(comparison, threshold->counter);
	const struct comparison_entry *entry = metric < 0 ? NULL :
							    find_subject(threshold, comparison);
	unsigned int style = metric == METRIC_TIME ? STYLE_TIME : STYLE_COUNT;
	double growth, allowed;
	struct change change;
	const char *reason;

	if (!entry)
		return STATUS_ERROR;
	if (comparison_unknown(comparison, entry) & METRIC_BIT(metric)) {
		complain(
			"cannot judge %s: %s was read only at context switches, so that row has no figure for it",
			threshold->text, comparison->metrics.names[metric]);
		return STATUS_ERROR;
	}
	change = comparison_change(comparison, entry, of_count ? QUANTITY_COUNT : (size_t)metric);
	growth = change.mean[AFTER] - change.mean[BEFORE];
	allowed = threshold->percent ? threshold->limit * change.mean[BEFORE] / 100 :
				       threshold->limit;
	reason = why_undecided(threshold, comparison, entry, metric, growth - allowed);
	table_row(table);
	table_put(table, STYLE_TEXT, text_cell(threshold->text), "name");
	table_put(table, style, real_cell(change.mean[BEFORE]), "before");
	table_put(table, style, real_cell(change.mean[AFTER]), "after");
	table_put(table, style | SIGNED, real_cell(growth), "change");
	table_put(table, STYLE_PERCENT | SIGNED, percent_cell(growth, change.mean[BEFORE]),
		  "percent");
	table_put(table, style, real_cell(change.noise), "noise");
	table_put(table, STYLE_TEXT,
		  text_cell(reason	     ? "undecided" :
			    growth > allowed ? "over" :
					       "within"),
		  "verdict");
	if (reason) {
		complain("cannot judge %s: %s", threshold->text, reason);
		return STATUS_ERROR;
	}
	if (growth <= allowed)
		return 0;
	complain("over the limit %s: from %.0f to %.0f", threshold->text, change.mean[BEFORE],
		 change.mean[AFTER]);
	return STATUS_OVER;
}

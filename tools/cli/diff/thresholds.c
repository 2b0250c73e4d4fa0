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

struct gate {
	const char *text;
	char *parts; /* a copy, which the next two point into */
	const char *name, *counter;
	enum section section;
	double limit;
	bool percent;
};

static bool parse_limit(struct gate *gate, const char *text)
{
	static const char prefixes[] = "kMG";
	char *end;

	if (!isdigit((uint8_t)*text))
		return false;
	gate->limit = strtod(text, &end);
	gate->percent = *end == '%';
	if (*end && strchr(prefixes, *end))
		gate->limit *= pow(1000, (double)(strchr(prefixes, *end) - prefixes + 1));
	else if (!gate->percent)
		return !*end && isfinite(gate->limit);
	return !end[1] && isfinite(gate->limit);
}

/* A name may hold slashes, as those of kernel threads do. */
static bool parse_subject(struct gate *gate)
{
	char *first = strchr(gate->parts, '/'), *last = strrchr(gate->parts, '/');

	gate->section = SECTION_WORKLOAD;
	gate->name = "workload";
	gate->counter = last ? last + 1 : gate->parts;
	if (!last)
		return *gate->counter;
	if (first == last)
		return false;
	*first = '\0';
	*last = '\0';
	gate->name = first + 1;
	for (gate->section = SECTION_SUMMARY; gate->section < SECTION_SYMBOLS; gate->section++) {
		if (!strcmp(section_names[gate->section], gate->parts))
			return *gate->counter;
	}
	return false;
}

struct gate *gate_parse(const char *text)
{
	struct gate *gate = g_malloc0(sizeof(*gate));
	char *equals;

	gate->text = text;
	gate->parts = g_strdup(text);
	equals = strrchr(gate->parts, '=');
	if (equals)
		*equals = '\0';
	if (equals && parse_limit(gate, equals + 1) && parse_subject(gate))
		return gate;
	complain(
		"--fail-over takes [TABLE/NAME/]COUNTER=LIMIT, as in instructions=5%% or syscalls/read/page-faults=2k, not \"%s\"; TABLE is summary, threads, processes, syscalls, interrupts or spans",
		text);
	gate_destroy(gate);
	return NULL;
}

void gate_destroy(void *gate)
{
	free(((struct gate *)gate)->parts);
	free(gate);
}

int shared_metric(const struct comparison *comparison, const char *spelling)
{
	int metric = metric_require(&comparison->metrics, spelling, "the first trace");

	if (metric < 0 || (comparison->shared & METRIC_BIT(metric)))
		return metric;
	complain("not every trace has the counter %s", comparison->metrics.names[metric]);
	return -1;
}

static const struct subject *find_subject(const struct gate *gate,
					  const struct comparison *comparison)
{
	const struct subject *found = comparison_find(comparison, gate->section, gate->name);
	GPtrArray *names;
	char *hint;

	if (found)
		return found;
	names = g_ptr_array_new();
	for (size_t i = 0; i < comparison->entries->len; i++) {
		const struct subject *entry = comparison->entries->pdata[i];

		if (entry->section == gate->section)
			g_ptr_array_add(names, entry->name);
	}
	hint = suggestion(gate->name, names);
	complain("no trace has \"%s\" among its %s; %s", gate->name, section_names[gate->section],
		 hint);
	free(hint);
	g_ptr_array_unref(names);
	return NULL;
}

/* Why the verdict could be the other one, when the growth is @excess above the limit; or NULL. */
static const char *doubt(const struct gate *gate, const struct comparison *comparison,
			 const struct subject *entry, int metric, double excess)
{
	const struct subject *rest = comparison_find(comparison, SECTION_SUMMARY, "unattributed");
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
	if (gate->section == SECTION_WORKLOAD && comparison->followed &&
	    comparison->followed < runs)
		return "some traces are of one process and some of the whole system";
	if (gate->section == SECTION_WORKLOAD && comparison->workload_unknown)
		return "in a PID namespace, only a recording of all system calls shows the command's threads";
	if (gate->section == SECTION_SUMMARY &&
	    (!strcmp(gate->name, "total") || !strcmp(gate->name, "unattributed")))
		return NULL;
	if (excess > 0 ? excess <= hidden.mean[BEFORE] : excess + hidden.mean[AFTER] > 0)
		return "too much is unattributed";
	return NULL;
}

int gate_judge(const struct gate *gate, const struct comparison *comparison, struct table *table)
{
	bool of_count = !strcmp(gate->counter, "count");
	int metric = of_count ? METRIC_EVENTS : shared_metric(comparison, gate->counter);
	const struct subject *entry = metric < 0 ? NULL : find_subject(gate, comparison);
	unsigned int style = metric == METRIC_TIME ? STYLE_TIME : STYLE_COUNT;
	double growth, allowed;
	struct change change;
	const char *reason;

	if (!entry)
		return STATUS_ERROR;
	if (comparison_unknown(comparison, entry) & METRIC_BIT(metric)) {
		complain(
			"cannot judge %s: %s was read only at context switches, so that row has no figure for it",
			gate->text, comparison->metrics.names[metric]);
		return STATUS_ERROR;
	}
	change = comparison_change(comparison, entry, of_count ? QUANTITY_COUNT : (size_t)metric);
	growth = change.mean[AFTER] - change.mean[BEFORE];
	allowed = gate->percent ? gate->limit * change.mean[BEFORE] / 100 : gate->limit;
	reason = doubt(gate, comparison, entry, metric, growth - allowed);
	table_row(table);
	table_put(table, STYLE_TEXT, text_cell(gate->text), "name");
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
		complain("cannot judge %s: %s", gate->text, reason);
		return STATUS_ERROR;
	}
	if (growth <= allowed)
		return 0;
	complain("over the limit %s: from %.0f to %.0f", gate->text, change.mean[BEFORE],
		 change.mean[AFTER]);
	return STATUS_OVER;
}

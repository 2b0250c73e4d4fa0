// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "diff/thresholds.h"
#include "util/message.h"
#include "util/suggest.h"
#include "util/text.h"

static bool parse_limit(struct threshold *threshold, const char *text)
{
	static const struct {
		const char *name;
		double factor;
	} units[] = { { "", 1 },     { "%", 1 },    { "k", 1e3 }, { "K", 1e3 },
		      { "M", 1e6 },  { "G", 1e9 },  { "ns", 1 },  { "us", 1e3 },
		      { "µs", 1e3 }, { "ms", 1e6 }, { "s", 1e9 } };
	char *unit;

	if (!isdigit((uint8_t)*text))
		return false;
	threshold->limit = strtod(text, &unit);
	unit += strspn(unit, " ");
	threshold->percent = *unit == '%';
	threshold->timed = g_str_has_suffix(unit, "s");
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
		if (strcmp(units[i].name, unit) != 0)
			continue;
		threshold->limit *= units[i].factor;
		return isfinite(threshold->limit);
	}
	return false;
}

static bool takes_limits(size_t section)
{
	return section != SECTION_WORKLOAD && !(sections[section].flags & HAS_PERIODS);
}

/* A name may hold slashes, as those of kernel threads do. */
static bool parse_subject(struct threshold *threshold)
{
	char *first = strchr(threshold->parts, '/'), *last = strrchr(threshold->parts, '/');
	int section;

	threshold->section = SECTION_WORKLOAD;
	threshold->name = ENTRY_WORKLOAD;
	threshold->counter = g_strstrip(last ? last + 1 : threshold->parts);
	if (!last)
		return *threshold->counter;
	if (first == last)
		return false;
	*first = '\0';
	*last = '\0';
	threshold->name = first + 1;
	section = section_find(g_strstrip(threshold->parts));
	threshold->section = (size_t)section;
	return section >= 0 && takes_limits(threshold->section) && *threshold->counter;
}

/* Returns the names of the tables that take limits and have all of @flags, to be freed. */
static char *tables_with(unsigned int flags)
{
	GPtrArray *names = g_ptr_array_new();
	char *text;

	for (size_t i = 0; sections[i].name; i++) {
		if (takes_limits(i) && (sections[i].flags & flags) == flags)
			g_ptr_array_add(names, (void *)sections[i].name);
	}
	text = join_texts(names, ", ");
	g_ptr_array_unref(names);
	return text;
}

struct threshold *threshold_parse(const char *text)
{
	struct threshold *threshold = g_malloc0(sizeof(*threshold));
	char *equals, *tables;

	threshold->text = text;
	threshold->parts = g_strdup(text);
	threshold->entries = g_ptr_array_new();
	equals = strrchr(threshold->parts, '=');
	if (equals)
		*equals = '\0';
	if (equals && parse_limit(threshold, g_strstrip(equals + 1)) && parse_subject(threshold))
		return threshold;
	tables = tables_with(0);
	complain(
		"--fail-over takes [TABLE/NAME/]COUNTER=LIMIT, as in instructions=5%%, syscalls/read/page-faults=2k or spans/*/elapsed.p99=2ms, not \"%s\"; TABLE is %s",
		text, tables);
	free(tables);
	threshold_destroy(threshold);
	return NULL;
}

void threshold_destroy(void *item)
{
	struct threshold *threshold = item;

	g_ptr_array_unref(threshold->entries);
	free(threshold->parts);
	free(threshold);
}

/* A name that some row has is no pattern, so a row such as [tracer] needs no escapes. */
static bool find_entries(struct threshold *threshold, const struct comparison *comparison)
{
	GPtrArray *names = g_ptr_array_new();

	threshold->wild = true;
	for (size_t i = 0; i < comparison->entries->len; i++) {
		struct comparison_entry *entry = comparison->entries->pdata[i];
		bool exact = !strcmp(entry->name, threshold->name);

		if (entry->section != threshold->section)
			continue;
		g_ptr_array_add(names, entry->name);
		if (exact && threshold->wild) {
			threshold->wild = false;
			g_ptr_array_set_size(threshold->entries, 0);
		}
		if (exact || (threshold->wild && strpbrk(threshold->name, "*?") &&
			      !fnmatch(threshold->name, entry->name, 0)))
			g_ptr_array_add(threshold->entries, entry);
	}
	if (!threshold->entries->len) {
		char *hint = suggestion(threshold->name, names);

		complain("no trace has \"%s\" among its %s; %s", threshold->name,
			 sections[threshold->section].name, hint);
		free(hint);
	}
	g_ptr_array_unref(names);
	return threshold->entries->len;
}

/* Returns why an entry has nothing to compare, to be freed; or NULL if it has. */
static char *why_no_figure(const struct threshold *threshold, const struct comparison *comparison,
			   const struct comparison_entry *entry)
{
	struct change change = comparison_change(comparison, entry, threshold->quantity);
	size_t metric = quantity_metric(comparison, threshold->quantity);
	const char *quantity = quantity_name(comparison, threshold->quantity);

	if (!isnan(change_growth(&change)))
		return NULL;
	if (comparison->at_switch & METRIC_BIT(metric))
		return g_strdup_printf(
			"%s was read only at context switches, so that row has no figure for it",
			comparison->metrics.names[metric]);
	if (!quantity_is_percentile(comparison, threshold->quantity))
		return g_strdup_printf("some run has no figure for the %s of %s", quantity,
				       entry->name);
	return g_strdup_printf("no run%s has the %s of %s",
			       change.runs[BEFORE] ? " after" :
			       change.runs[AFTER]  ? " before" :
						     "",
			       quantity, entry->name);
}

/*
 * A row that has come or gone has no percentile on one side. Wildcards pass over such a row, with a
 * note, as long as they match another.
 */
static bool check_figures(struct threshold *threshold, struct comparison *comparison)
{
	bool may_skip = threshold->wild && quantity_is_percentile(comparison, threshold->quantity);
	GPtrArray *entries = threshold->entries;
	size_t kept = 0, skipped = 0;
	char *reason = NULL;

	for (size_t i = 0; i < entries->len; i++) {
		char *why = why_no_figure(threshold, comparison, entries->pdata[i]);

		if (!why)
			entries->pdata[kept++] = entries->pdata[i];
		else if (!skipped++)
			reason = why;
		else
			free(why);
	}
	g_ptr_array_set_size(entries, (int)kept);
	if (reason && (!may_skip || !kept)) {
		complain("cannot judge %s: %s", threshold->text, reason);
		free(reason);
		return false;
	}
	if (reason)
		add_note(comparison->notes, "%s leaves out rows (%zu): %s%s.", threshold->text,
			 skipped, skipped > 1 ? "for one, " : "", reason);
	free(reason);
	return true;
}

static bool check_quantity(const struct threshold *threshold, const struct comparison *comparison)
{
	const char *name = quantity_name(comparison, threshold->quantity);
	unsigned int needs = quantity_needs(comparison, threshold->quantity);
	char *tables;

	if (threshold->timed && quantity_style(comparison, threshold->quantity) != STYLE_TIME) {
		complain("the limit of %s is a time, and %s is none", threshold->text, name);
		return false;
	}
	if (!(needs & ~sections[threshold->section].flags))
		return true;
	tables = tables_with(needs);
	complain("cannot judge %s: only a row of %s has %s; write TABLE/NAME/%s", threshold->text,
		 tables, name, name);
	free(tables);
	return false;
}

bool threshold_bind(struct threshold *threshold, struct comparison *comparison)
{
	const char *lacking = comparison->lacking[threshold->section];
	int quantity = quantity_require(comparison, threshold->counter);

	if (quantity < 0)
		return false;
	threshold->quantity = (size_t)quantity;
	if (lacking && threshold->section == SECTION_WORKLOAD)
		complain("cannot judge %s: %s is of an older release, which left out the workload",
			 threshold->text, lacking);
	else if (lacking)
		complain(
			"cannot judge %s: %s lacks the table %s, or some of its rows; save it without --table and --limit",
			threshold->text, lacking, sections[threshold->section].name);
	return !lacking && check_quantity(threshold, comparison) &&
	       find_entries(threshold, comparison) && check_figures(threshold, comparison);
}

// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "diff/thresholds.h"
#include "diff/verdicts.h"
#include "util/message.h"
#include "util/status.h"

enum verdict {
	WITHIN,
	OVER,
	CANNOT_TELL, /* because of the noise */
	UNDECIDED /* because figures are missing */
};

/* One threshold on one row. */
struct check {
	const struct threshold *threshold;
	const struct comparison_entry *entry;
	struct change change;
	double excess; /* how far the growth is above the limit */
	enum verdict verdict;
	const char *reason; /* for UNDECIDED */
	double margin; /* what @excess must pass to be beyond the noise; or NAN */
	size_t runs_needed; /* for CANNOT_TELL; 0 if that is not known */
};

/* Returns why missing counts could reverse the verdict, or NULL if they cannot. */
static const char *why_undecided(const struct comparison *comparison, const struct check *check)
{
	const struct comparison_entry *entry = check->entry;
	size_t quantity = check->threshold->quantity,
	       metric = quantity_metric(comparison, quantity);
	struct change hidden = comparison_change(
		comparison, comparison_find(comparison, SECTION_WORKLOAD, ENTRY_UNATTRIBUTED),
		metric);
	/* What was counted must lie beyond the noise with the unattributed counts, too. */
	double excess = check->excess - (isnan(check->margin) ? 0 : check->margin);

	if (comparison->cut)
		return "part of a trace is missing, cut off or overwritten";
	if (comparison->doubtful)
		return "a report of an older release has notes, and does not say how much it lacks";
	if (comparison->cpus_differ)
		return "some traces leave out CPUs that others have";
	if (comparison->gapped & METRIC_BIT(metric))
		return "the counter has gaps";
	if (entry->lacked & METRIC_BIT(metric))
		return "some of it ran on CPUs that do not have the counter";
	if (comparison->at_switch & comparison->at_events & METRIC_BIT(metric))
		return "only some traces were recorded with --at-switch, which charges interrupts to threads";
	if (entry->section == SECTION_WORKLOAD && comparison->followed &&
	    comparison->followed < comparison->added)
		return "some traces are of one process and some of the whole system";
	if (entry->section == SECTION_WORKLOAD && comparison->workload_unknown)
		return "in a PID namespace, only a recording of all system calls shows the command's threads";
	if (quantity >= QUANTITY_STATISTICS)
		return comparison->lossy ?
			       "events were lost, and with them whole instances or samples" :
			       NULL;
	if (check->verdict == CANNOT_TELL ||
	    (entry->section == SECTION_SUMMARY &&
	     (!strcmp(entry->name, "total") || !strcmp(entry->name, ENTRY_UNATTRIBUTED))))
		return NULL;
	if (excess > 0 ? excess <= hidden.mean[BEFORE] : excess + hidden.mean[AFTER] > 0)
		return "too much is unattributed";
	return NULL;
}

/*
 * Any one of the @checks could raise a false alarm, so they share the risk of it (Bonferroni's
 * correction). A command passes only if all are within, so that verdict needs no such sharing.
 */
static void weigh_noise(struct check *check, size_t checks)
{
	const struct threshold *threshold = check->threshold;
	/* A percentage is of the mean before, whose noise it therefore has as well. */
	double weight = threshold->percent ? 1 + threshold->limit / 100 : 1;
	double risk = check->excess > 0 ? NOISE_RISK / (double)checks : NOISE_RISK;
	double margin = change_margin(&check->change, weight, risk);

	check->margin = check->excess > 0 ? margin : -margin;
	if (check->excess > 0 ? check->excess > margin : -check->excess >= margin)
		return;
	check->verdict = CANNOT_TELL;
	check->runs_needed = runs_to_tell(&check->change, weight, risk, fabs(check->excess));
}

static struct check judge(const struct judging *judging, const struct threshold *threshold,
			  const struct comparison_entry *entry, size_t checks)
{
	struct check check = { .threshold = threshold, .entry = entry, .margin = NAN };

	check.change = comparison_change(judging->comparison, entry, threshold->quantity);
	check.excess = change_growth(&check.change) -
		       (threshold->percent ? threshold->limit * check.change.mean[BEFORE] / 100 :
					     threshold->limit);
	check.verdict = check.excess > 0 ? OVER : WITHIN;
	if (judging->beyond_noise)
		weigh_noise(&check, checks);
	check.reason = why_undecided(judging->comparison, &check);
	if (check.reason)
		check.verdict = UNDECIDED;
	return check;
}

/* Returns the threshold as it would be written for this row alone, to be freed. */
static char *check_name(const struct check *check)
{
	const struct threshold *threshold = check->threshold;

	if (!threshold->wild)
		return g_strdup(threshold->text);
	return g_strdup_printf("%s/%s/%s%s", sections[threshold->section].name, check->entry->name,
			       threshold->counter, strrchr(threshold->text, '='));
}

static void add_row(struct table *table, const struct comparison *comparison,
		    const struct check *check, const char *name)
{
	static const char *const words[] = { "within", "over", "cannot tell", "undecided" };
	unsigned int style = quantity_style(comparison, check->threshold->quantity);
	const struct change *change = &check->change;

	table_row(table);
	table_put(table, STYLE_TEXT, text_cell(name), "name");
	if (*check->entry->detail)
		table_put(table, STYLE_TEXT, text_cell(check->entry->detail), "where");
	table_put(table, STYLE_TEXT | DETAIL, text_cell(check->threshold->text), "limit");
	table_put(table, style, real_cell(change->mean[BEFORE]), "before");
	table_put(table, style, real_cell(change->mean[AFTER]), "after");
	table_put(table, style | SIGNED, real_cell(change_growth(change)), "change");
	table_put(table, STYLE_PERCENT | SIGNED,
		  percent_cell(change_growth(change), change->mean[BEFORE]), "percent");
	table_put(table, style, real_cell(change->noise), "noise");
	table_put(table, STYLE_TEXT, text_cell(words[check->verdict]), "verdict");
	if (check->verdict == CANNOT_TELL && check->runs_needed)
		table_put(table, STYLE_COUNT, count_cell(check->runs_needed), "runs-needed");
}

static void complain_of_noise(const struct check *check, const char *name)
{
	if (check->runs_needed)
		complain(
			"cannot tell if %s holds: the noise hides it; about %zu runs a side would tell",
			name, check->runs_needed);
	else if (isnan(check->change.noise))
		complain("cannot tell if %s holds: with one run a side, the noise is not known",
			 name);
	else
		complain("cannot tell if %s holds: the noise hides it, and would in %d runs a side",
			 name, RUNS_TO_TELL_MAX);
}

/* Prints why a check did not pass, and returns the exit status for it. */
static int announce(const struct comparison *comparison, const struct check *check,
		    const char *name)
{
	switch (check->verdict) {
	case OVER:
		complain("over the limit %s: from %.0f to %.0f", name, check->change.mean[BEFORE],
			 check->change.mean[AFTER]);
		return STATUS_OVER;
	case CANNOT_TELL:
		complain_of_noise(check, name);
		/* With two runs in all, nothing could ever fail, and that must not pass for a gate. */
		return comparison->added == SIDES ? STATUS_ERROR : 0;
	case UNDECIDED:
		complain("cannot judge %s: %s", name, check->reason);
		return STATUS_ERROR;
	default:
		return 0;
	}
}

/* Adds the rows that are @within the threshold, or else the others. Returns the exit status. */
static int add_rows(const struct judging *judging, const struct threshold *threshold, size_t checks,
		    bool within, struct table *table)
{
	int status = 0;

	for (size_t i = 0; i < threshold->entries->len; i++) {
		struct check check = judge(judging, threshold, threshold->entries->pdata[i],
					   checks);
		char *name;
		int own;

		if ((check.verdict == WITHIN) != within)
			continue;
		name = check_name(&check);
		add_row(table, judging->comparison, &check, name);
		own = announce(judging->comparison, &check, name);
		status = MAX(status, own);
		free(name);
	}
	return status;
}

int judge_thresholds(const struct judging *judging, struct table *table)
{
	const GPtrArray *thresholds = judging->thresholds;
	size_t checks = 0;
	int status = 0;

	for (size_t i = 0; i < thresholds->len; i++)
		checks += ((const struct threshold *)thresholds->pdata[i])->entries->len;
	for (size_t i = 0; i < thresholds->len; i++) {
		int own = add_rows(judging, thresholds->pdata[i], checks, false, table);

		status = MAX(status, own);
		table_begin_limit(table, judging->limit);
		add_rows(judging, thresholds->pdata[i], checks, true, table);
		table_end_limit(table);
	}
	return status;
}

// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "diff/comparison.h"
#include "passes/symbols.h"
#include "util/message.h"
#include "util/text.h"

const char *const section_names[] = { "workload",   "summary", "threads", "processes", "syscalls",
				      "interrupts", "spans",   "symbols", NULL };

/* One run while it is being added. */
struct run {
	struct comparison *comparison;
	int places[METRICS_MAX]; /* of the comparison's metrics among the run's, or -1 */
};

struct remark {
	char *note;
	GPtrArray *folders;
};

static guint hash_entry(const void *item)
{
	const struct comparison_entry *entry = item;

	return g_str_hash(entry->name) + g_str_hash(entry->detail) + entry->section;
}

static gboolean same_entry(const void *a, const void *b)
{
	const struct comparison_entry *first = a, *second = b;

	return first->section == second->section && !strcmp(first->name, second->name) &&
	       !strcmp(first->detail, second->detail);
}

static size_t stride(const struct comparison *comparison)
{
	return comparison->metrics.count + 1;
}

static struct comparison_entry *entry_of(struct comparison *comparison, enum section section,
					 const char *name, const char *detail)
{
	struct comparison_entry key = { .section = section,
					.name = (char *)name,
					.detail = (char *)detail };
	struct comparison_entry *entry = g_hash_table_lookup(comparison->index, &key);
	size_t runs = comparison->runs[BEFORE] + comparison->runs[AFTER];

	if (!entry) {
		size_t values = runs * stride(comparison);

		/*
		 * The two names are stored after the values, which saves two allocations an entry.
		 */
		entry = g_malloc0(sizeof(key) + values * sizeof(uint64_t) + strlen(name) +
				  strlen(detail) + 2);
		entry->section = section;
		entry->name = (char *)(entry->values + values);
		entry->detail = stpcpy(entry->name, name) + 1;
		stpcpy(entry->detail, detail);
		g_ptr_array_add(comparison->entries, entry);
		g_hash_table_add(comparison->index, entry);
	}
	return entry;
}

/* Returns the present run's values in an entry. */
static uint64_t *values_of(const struct comparison *comparison, struct comparison_entry *entry)
{
	return entry->values + comparison->added * stride(comparison);
}

/*
 * Runs may order their metrics differently, so this turns a set of the run's into a set of the
 * comparison's.
 */
static uint64_t translate(const struct run *run, uint64_t own)
{
	uint64_t metrics = 0;

	for (size_t i = 0; own && i < run->comparison->metrics.count; i++) {
		if (run->places[i] >= 0 && (own & METRIC_BIT(run->places[i])))
			metrics |= METRIC_BIT(i);
	}
	return metrics;
}

static struct comparison_entry *add(const struct run *run, enum section section, const char *name,
				    const uint64_t *counts, uint64_t count, uint64_t lacked)
{
	struct comparison_entry *entry = entry_of(run->comparison, section, name, "");
	uint64_t *values = values_of(run->comparison, entry);
	size_t width = run->comparison->metrics.count;

	for (size_t i = 0; i < width; i++)
		values[i] += run->places[i] < 0 ? 0 : counts[run->places[i]];
	values[width] += count;
	entry->lacked |= translate(run, lacked);
	return entry;
}

static void add_threads(const struct run *run, const struct analysis *analysis)
{
	entry_of(run->comparison, SECTION_WORKLOAD, "workload", "");
	for (size_t i = 0; i < analysis->threads->len; i++) {
		const struct thread *thread = analysis->threads->pdata[i];

		if (!thread_is_listed(thread))
			continue;
		add(run, SECTION_THREADS, thread->name, thread->own, 1, thread->lacked);
		if (thread->followed)
			add(run, SECTION_WORKLOAD, "workload", thread->own, 1, thread->lacked);
	}
	for (size_t i = 0; i < analysis->processes->len; i++) {
		const struct process *process = analysis->processes->pdata[i];

		if (process->threads)
			add(run, SECTION_PROCESSES, process->main->name, process->totals, 1,
			    process->lacked);
	}
}

static void add_groups(const struct run *run, const struct analysis *analysis)
{
	static const enum section sections[] = { [GROUP_CALL] = SECTION_CALLS,
						 [GROUP_IRQ] = SECTION_INTERRUPTS,
						 [GROUP_SOFTIRQ] = SECTION_INTERRUPTS,
						 [GROUP_SPAN] = SECTION_SPANS };

	for (size_t i = 0; i < analysis->groups->len; i++) {
		const struct group *group = analysis->groups->pdata[i];

		add(run, sections[group->kind], group->name, group->totals, group->count,
		    group->lacked);
	}
}

static void add_symbols(struct comparison *comparison, const struct analysis *analysis)
{
	const GPtrArray *symbols = sampled_symbols(analysis);

	for (size_t i = 0; i < symbols->len; i++) {
		const struct symbol_total *symbol = symbols->pdata[i];
		char *detail = g_strdup_printf("%s, %s", symbol->object, symbol->sampler);
		uint64_t *values = values_of(comparison, entry_of(comparison, SECTION_SYMBOLS,
								  symbol->name, detail));

		values[QUANTITY_PERIOD] += symbol->period;
		values[comparison->metrics.count] += symbol->samples;
		free(detail);
	}
}

/* Takes @note, and stores it once with all the runs that have it. */
static void add_remark(struct comparison *comparison, const struct analysis *analysis, char *note)
{
	struct remark *remark = NULL;

	for (size_t i = 0; !remark && i < comparison->remarks->len; i++) {
		if (!strcmp(((struct remark *)comparison->remarks->pdata[i])->note, note))
			remark = comparison->remarks->pdata[i];
	}
	if (!remark) {
		remark = g_malloc0(sizeof(*remark));
		remark->note = g_strdup(note);
		remark->folders = g_ptr_array_new_with_free_func(free);
		g_ptr_array_add(comparison->remarks, remark);
	}
	g_ptr_array_add(remark->folders, g_strdup(analysis->folder));
	free(note);
}

static void match_metrics(struct run *run, const struct analysis *analysis)
{
	const struct metrics *own = &analysis->facts.metrics;
	struct comparison *comparison = run->comparison;
	struct metrics *metrics = &comparison->metrics;

	if (!comparison->added) {
		for (; metrics->count < own->count; metrics->count++)
			metrics->names[metrics->count] = g_strdup(own->names[metrics->count]);
		comparison->shared = ALL_METRICS;
	}
	for (size_t i = 0; i < metrics->count; i++) {
		run->places[i] = metric_find(own, metrics->names[i]);
		if (run->places[i] >= 0)
			continue;
		comparison->shared &= ~METRIC_BIT(i);
		add_remark(comparison, analysis,
			   g_strdup_printf("%s is not counted there, and so not compared.",
					   metrics->names[i]));
	}
	for (size_t i = 0; i < own->count; i++) {
		if (metric_find(metrics, own->names[i]) < 0)
			add_remark(comparison, analysis,
				   g_strdup_printf("%s is not compared: the first trace lacks it.",
						   own->names[i]));
	}
}

void comparison_add(struct comparison *comparison, const struct analysis *analysis)
{
	struct run run = { .comparison = comparison };

	match_metrics(&run, analysis);
	comparison->gapped |= translate(&run, analysis->uncounted);
	comparison->at_switch |= translate(&run, analysis->facts.at_switch);
	comparison->at_events |= translate(&run, ~analysis->facts.at_switch);
	for (size_t part = 0; part < PARTS; part++)
		add(&run, SECTION_SUMMARY, part_names[part], analysis->parts[part], 0,
		    analysis->lacked)
			->unknown |= translate(&run, part_unknown(analysis, part));
	add(&run, SECTION_SUMMARY, "total", analysis->totals, 0, analysis->lacked);
	add_threads(&run, analysis);
	add_groups(&run, analysis);
	add_symbols(comparison, analysis);
	for (size_t i = 0; i < analysis->notes->len; i++)
		add_remark(comparison, analysis, g_strdup(analysis->notes->pdata[i]));
	for (size_t cpu = 0; cpu < CPUS_MAX; cpu++) {
		comparison->has_stream[cpu] |= analysis->facts.has_stream[cpu];
		comparison->streamless[cpu] |= analysis->streamless[cpu];
		comparison->left_out[cpu] |= analysis->side.cpus_left_out &&
					     !analysis->facts.has_stream[cpu];
	}
	comparison->followed += analysis->side.followed != 0;
	comparison->workload_unknown |= analysis->side.pid_namespace && !analysis->side.all_calls;
	comparison->cut |= analysis->facts.cut || analysis->facts.late_start;
	comparison->added++;
}

void comparison_finish(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->remarks->len; i++) {
		const struct remark *remark = comparison->remarks->pdata[i];
		char *folders = join_texts(remark->folders, ", ");

		add_note(comparison->notes, "%s: %s",
			 remark->folders->len == comparison->added ? "Every trace" : folders,
			 remark->note);
		free(folders);
	}
	/* A CPU that no run has was most likely left out on purpose. */
	for (size_t cpu = 0; cpu < CPUS_MAX; cpu++) {
		comparison->cut |= comparison->streamless[cpu] && comparison->has_stream[cpu];
		comparison->cpus_differ |= comparison->left_out[cpu] && comparison->has_stream[cpu];
	}
	if (comparison->cpus_differ)
		add_note(comparison->notes, "Some traces leave out CPUs (--cpu) that others have.");
}

const struct comparison_entry *comparison_find(const struct comparison *comparison,
					       enum section section, const char *name)
{
	struct comparison_entry key = { .section = section, .name = (char *)name, .detail = "" };

	return g_hash_table_lookup(comparison->index, &key);
}

uint64_t comparison_unknown(const struct comparison *comparison,
			    const struct comparison_entry *entry)
{
	return entry->unknown | (section_has_instances(entry->section) ? comparison->at_switch : 0);
}

/*
 * Returns Student's t for a two-sided 95%. Beyond the table it is a little too high, which errs
 * towards calling a change noise.
 */
static double student(size_t freedom)
{
	static const double t[] = { 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365,
				    2.306,  2.262, 2.228, 2.201, 2.179, 2.160, 2.145,
				    2.131,  2.120, 2.110, 2.101, 2.093, 2.086 };

	return t[freedom - 1 < G_N_ELEMENTS(t) ? freedom - 1 : G_N_ELEMENTS(t) - 1];
}

struct change comparison_change(const struct comparison *comparison,
				const struct comparison_entry *entry, size_t quantity)
{
	size_t step = stride(comparison);
	const uint64_t *values = entry->values + (quantity == QUANTITY_COUNT ? step - 1 : quantity);
	const size_t *runs = comparison->runs;
	size_t freedom = runs[BEFORE] + runs[AFTER] - 2;
	struct change change = { .noise = NAN };
	double pooled = 0;

	for (size_t side = BEFORE; side < SIDES; values += runs[side++] * step) {
		double sum = 0, squares = 0;

		for (size_t i = 0; i < runs[side]; i++)
			sum += (double)values[i * step];
		change.mean[side] = sum / (double)runs[side];
		for (size_t i = 0; i < runs[side]; i++)
			squares += pow((double)values[i * step] - change.mean[side], 2);
		change.deviation[side] = runs[side] > 1 ? sqrt(squares / (double)(runs[side] - 1)) :
							  NAN;
		pooled += squares;
	}
	if (freedom)
		change.noise = student(freedom) *
			       sqrt(pooled / (double)freedom *
				    (1 / (double)runs[BEFORE] + 1 / (double)runs[AFTER]));
	return change;
}

static void destroy_remark(void *item)
{
	struct remark *remark = item;

	g_ptr_array_unref(remark->folders);
	free(remark->note);
	free(remark);
}

void comparison_init(struct comparison *comparison)
{
	comparison->entries = g_ptr_array_new_with_free_func(free);
	comparison->index = g_hash_table_new(hash_entry, same_entry);
	comparison->notes = g_ptr_array_new_with_free_func(free);
	comparison->remarks = g_ptr_array_new_with_free_func(destroy_remark);
}

void comparison_clear(struct comparison *comparison)
{
	g_ptr_array_unref(comparison->remarks);
	g_hash_table_unref(comparison->index);
	g_ptr_array_unref(comparison->entries);
	g_ptr_array_unref(comparison->notes);
	metrics_clear(&comparison->metrics);
}

// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "passes/about.h"
#include "passes/costs.h"
#include "util/order.h"

#define KIND_BIT(kind) (1U << (kind))
#define INTERRUPTS     (KIND_BIT(GROUP_IRQ) | KIND_BIT(GROUP_SOFTIRQ))

/* Each of ten ratios can be there for three modes. */
#define RATIOS_MAX (10 * NR_METRIC_MODIFIERS)

struct ratio {
	char key[32];
	size_t above, below;
	bool percent;
};

struct builder {
	void (*build)(struct builder *builder);
	const struct analysis *analysis;
	const struct report_shape *shape;
	size_t metric; /* the one that ranks */
	const char *sort; /* its name */
	struct ratio ratios[RATIOS_MAX];
	size_t ratio_count;
	struct table *table;
};

static int find_in_mode(const struct builder *builder, const char *counter, const char *mode)
{
	char *name = g_strdup_printf("%s%s", counter, mode);
	int metric = metric_find(&builder->analysis->facts.metrics, name);

	free(name);
	return metric;
}

static void add_ratio(struct builder *builder, const char *key, const char *above,
		      const char *below, bool percent)
{
	for (size_t i = 0; i < NR_METRIC_MODIFIERS; i++) {
		int first = find_in_mode(builder, above, metric_modifiers[i]);
		int second = find_in_mode(builder, below, metric_modifiers[i]);

		if (first >= 0 && second >= 0) {
			struct ratio *ratio = &builder->ratios[builder->ratio_count++];

			*ratio = (struct ratio){ "", (size_t)first, (size_t)second, percent };
			snprintf(ratio->key, sizeof(ratio->key), "%s%s", key, metric_modifiers[i]);
		}
	}
}

static void find_ratios(struct builder *builder)
{
	static const char *const misses[][3] = {
		{ "cache-miss-rate", "cache-misses", "cache-references" },
		{ "branch-miss-rate", "branch-misses", "branches" },
		{ "L1-dcache-miss-rate", "L1-dcache-load-misses", "L1-dcache-loads" },
		{ "L1-icache-miss-rate", "L1-icache-load-misses", "L1-icache-loads" },
		{ "LLC-miss-rate", "LLC-load-misses", "LLC-loads" },
		{ "dTLB-miss-rate", "dTLB-load-misses", "dTLB-loads" },
		{ "iTLB-miss-rate", "iTLB-load-misses", "iTLB-loads" },
		{ "frontend-stall-rate", "stalled-cycles-frontend", "cycles" },
		{ "backend-stall-rate", "stalled-cycles-backend", "cycles" },
	};

	_Static_assert(NR_METRIC_MODIFIERS * (1 + G_N_ELEMENTS(misses)) <= RATIOS_MAX,
		       "RATIOS_MAX is too low");
	add_ratio(builder, "IPC", "instructions", "cycles", false);
	for (size_t i = 0; i < G_N_ELEMENTS(misses); i++)
		add_ratio(builder, misses[i][0], misses[i][1], misses[i][2], true);
}

void put_counts(struct table *table, const struct analysis *analysis, const uint64_t *counts,
		uint64_t missing)
{
	for (size_t i = 0; i < analysis->width; i++)
		table_put(table, metric_style(i) | SUMS | (i == METRIC_EVENTS ? DETAIL : 0),
			  missing & METRIC_BIT(i) ? NO_CELL : count_cell(counts[i]), "%s",
			  analysis->facts.metrics.names[i]);
}

/* Where a row ran on a CPU that lacks a counter, a 0 tells nothing. */
static uint64_t never_counted(const struct analysis *analysis, const uint64_t *counts,
			      uint64_t lacked)
{
	uint64_t metrics = 0;

	for (size_t i = METRIC_COUNTERS; i < analysis->width; i++)
		metrics |= counts[i] ? 0 : METRIC_BIT(i);
	return metrics & lacked;
}

static void put_ratio(struct table *table, const struct ratio *ratio, const uint64_t *counts,
		      uint64_t missing, uint64_t lacked)
{
	uint64_t both = METRIC_BIT(ratio->above) | METRIC_BIT(ratio->below);
	double above = (double)counts[ratio->above] * (ratio->percent ? 100 : 1);
	/* The two must cover the same CPUs. */
	bool known = counts[ratio->below] && !(missing & both) &&
		     (!(lacked & both) || (lacked & both) == both);

	table_put(table, ratio->percent ? STYLE_PERCENT : STYLE_RATIO,
		  known ? real_cell(above / (double)counts[ratio->below]) : NO_CELL, "%s",
		  ratio->key);
}

/* The row has no figure for @missing, and has run on a CPU that does not have @lacked. */
static void put_costs(const struct builder *builder, const uint64_t *counts, uint64_t missing,
		      uint64_t lacked)
{
	const struct analysis *analysis = builder->analysis;
	struct table *table = builder->table;
	size_t sort = builder->metric;

	missing |= never_counted(analysis, counts, lacked);
	put_counts(table, analysis, counts, missing);
	for (size_t i = 0; i < builder->ratio_count; i++)
		put_ratio(table, &builder->ratios[i], counts, missing, lacked);
	table_put(table, STYLE_PERCENT | SUMS,
		  missing & METRIC_BIT(sort) ?
			  NO_CELL :
			  percent_cell((double)counts[sort], (double)analysis->totals[sort]),
		  "share");
	for (size_t i = 0; i < analysis->width; i++) {
		uint64_t cost = calibration_cost(&analysis->calibration, counts, i);

		if (!(analysis->calibration.metrics & ~missing & ~lacked & METRIC_BIT(i)))
			continue;
		table_put(table, metric_style(i) | SUMS | DETAIL, count_cell(cost), "%s.tracer",
			  analysis->facts.metrics.names[i]);
		if (i == sort)
			table_put(table, STYLE_PERCENT,
				  percent_cell((double)cost, (double)counts[i]), "tracer");
	}
}

static void put_part(const struct builder *builder, size_t part)
{
	const struct analysis *analysis = builder->analysis;

	put_costs(builder, analysis->parts[part], part_unknown(analysis, part), analysis->lacked);
}

/* The rows that follow, up to table_end_limit(), are cut to the length that was asked for. */
static void start_ranking(const struct builder *builder, char *title)
{
	table_title(builder->table, title);
	table_begin_limit(builder->table, builder->shape->limit);
}

static void start_row(const struct builder *builder, const char *name, const char *kind)
{
	table_row(builder->table);
	table_put(builder->table, STYLE_TEXT, text_cell(name), "name");
	table_put(builder->table, STYLE_TEXT | DETAIL, text_cell(kind), "kind");
}

static void add_total(const struct builder *builder, const uint64_t *counts, uint64_t missing)
{
	if (!builder->shape->for_people || !builder->table->count)
		return;
	start_row(builder, "[total]", "total");
	put_costs(builder, counts, missing, builder->analysis->lacked);
}

/* What belongs to no thread, so that the table adds up to the CPUs' totals. */
static void add_rest(const struct builder *builder)
{
	table_end_limit(builder->table);
	for (size_t part = PART_IRQ; part < PARTS; part++) {
		char *name = g_strdup_printf("[%s]", part_names[part]);

		start_row(builder, name, part_names[part]);
		put_part(builder, part);
		free(name);
	}
	add_total(builder, builder->analysis->totals, 0);
}

static void build_summary(struct builder *builder)
{
	table_title(builder->table,
		    g_strdup_printf("Summary (shares are of all %s)", builder->sort));
	for (size_t part = 0; part < PARTS; part++) {
		start_row(builder, part_names[part], part_names[part]);
		put_part(builder, part);
	}
	add_total(builder, builder->analysis->totals, 0);
}

static void build_tracer(struct builder *builder)
{
	const struct analysis *analysis = builder->analysis;

	table_title(builder->table,
		    g_strdup("The tracer's own cost, estimated (it is part of every figure)"));
	for (size_t i = 0; i < analysis->width; i++) {
		uint64_t cost = calibration_cost(&analysis->calibration, analysis->totals, i);

		if (!(analysis->calibration.metrics & ~analysis->lacked & METRIC_BIT(i)))
			continue;
		start_row(builder, analysis->facts.metrics.names[i], "counter");
		table_put(builder->table, STYLE_RATIO,
			  real_cell(analysis->calibration.per_event[i]), "per-event");
		table_put(builder->table, metric_style(i), count_cell(cost), "estimate");
		table_put(builder->table, STYLE_PERCENT,
			  percent_cell((double)cost, (double)analysis->totals[i]), "share");
	}
}

static void build_cpus(struct builder *builder)
{
	start_ranking(builder, g_strdup("CPUs"));
	for (size_t i = 0; i < builder->analysis->cpus->len; i++) {
		const struct cpu *cpu = builder->analysis->cpus->pdata[i];
		char *name;

		if (!cpu || !cpu->started)
			continue;
		name = g_strdup_printf("CPU %zu", i);
		start_row(builder, name, "cpu");
		table_put(builder->table, STYLE_ID | DETAIL, count_cell(i), "cpu");
		put_costs(builder, cpu->totals, 0, cpu->lacked);
		free(name);
	}
	table_end_limit(builder->table);
}

static int compare_counts(const uint64_t *a, const uint64_t *b, size_t metric)
{
	return order(b[metric], a[metric]) ?: order(b[METRIC_TIME], a[METRIC_TIME]);
}

static int compare_threads(const void *a, const void *b, void *metric)
{
	const struct thread *first = *(void *const *)a, *second = *(void *const *)b;

	return compare_counts(first->own, second->own, *(size_t *)metric) ?:
		       order(first->serial, second->serial);
}

void rank_threads(GPtrArray *threads, const struct analysis *analysis, size_t metric)
{
	for (size_t i = 0; i < analysis->threads->len; i++) {
		if (thread_is_listed(analysis->threads->pdata[i]))
			g_ptr_array_add(threads, analysis->threads->pdata[i]);
	}
	g_ptr_array_sort_with_data(threads, compare_threads, &metric);
}

static struct cell id_cell(int32_t id)
{
	return id == NO_TID ? NO_CELL : number_cell(id);
}

static void add_thread(const struct builder *builder, const struct thread *thread)
{
	const struct analysis *analysis = builder->analysis;
	struct table *table = builder->table;
	bool calls_unknown = !thread->has_call_events && thread->parts[PART_UNSPLIT][METRIC_EVENTS];
	uint64_t missing = never_counted(analysis, thread->own, thread->lacked);
	size_t sort = analysis->sort;
	bool is_split = thread->has_call_events && !(analysis->facts.at_switch & METRIC_BIT(sort));

	start_row(builder, thread->name, "thread");
	table_put(table, STYLE_ID, id_cell(thread->tid), "tid");
	table_put(table, STYLE_ID | DETAIL, id_cell(thread->process->pid), "pid");
	put_costs(builder, thread->own, 0, thread->lacked);
	table_put(table, STYLE_COUNT | SUMS, calls_unknown ? NO_CELL : count_cell(thread->calls),
		  "calls");
	table_put(table, STYLE_PERCENT,
		  is_split ? percent_cell((double)thread->parts[PART_CALL][sort],
					  (double)thread->own[sort]) :
			     NO_CELL,
		  "in-calls");
	table_put(table, STYLE_COUNT | SUMS | DETAIL, count_cell(thread->switches), "switches");
	for (size_t i = 0; i < analysis->width; i++) {
		for (size_t part = 0; i != METRIC_EVENTS && part < THREAD_PARTS; part++)
			table_put(table, metric_style(i) | SUMS | DETAIL,
				  (missing | part_unknown(analysis, part)) & METRIC_BIT(i) ?
					  NO_CELL :
					  count_cell(thread->parts[part][i]),
				  "%s.%s", analysis->facts.metrics.names[i], part_names[part]);
	}
}

static void build_threads(struct builder *builder)
{
	GPtrArray *threads = g_ptr_array_new();

	start_ranking(builder, g_strdup_printf("Threads, by %s", builder->sort));
	rank_threads(threads, builder->analysis, builder->analysis->sort);
	for (size_t i = 0; i < threads->len; i++)
		add_thread(builder, threads->pdata[i]);
	g_ptr_array_unref(threads);
	add_rest(builder);
}

static int compare_processes(const void *a, const void *b, void *metric)
{
	const struct process *first = *(void *const *)a, *second = *(void *const *)b;

	return compare_counts(first->totals, second->totals, *(size_t *)metric) ?:
		       order(first->main->serial, second->main->serial);
}

static void build_processes(struct builder *builder)
{
	const struct analysis *analysis = builder->analysis;
	GPtrArray *processes = g_ptr_array_new();

	start_ranking(builder, g_strdup_printf("Processes, by %s", builder->sort));
	for (size_t i = 0; i < analysis->processes->len; i++) {
		if (((struct process *)analysis->processes->pdata[i])->threads)
			g_ptr_array_add(processes, analysis->processes->pdata[i]);
	}
	g_ptr_array_sort_with_data(processes, compare_processes, (void *)&analysis->sort);
	for (size_t i = 0; i < processes->len; i++) {
		const struct process *process = processes->pdata[i];

		start_row(builder, process->main->name, "process");
		table_put(builder->table, STYLE_ID, id_cell(process->pid), "pid");
		table_put(builder->table, STYLE_COUNT | SUMS, count_cell(process->threads),
			  "threads");
		put_costs(builder, process->totals, 0, process->lacked);
	}
	g_ptr_array_unref(processes);
	add_rest(builder);
}

static int compare_groups(const void *a, const void *b, void *metric)
{
	const struct group *first = *(void *const *)a, *second = *(void *const *)b;
	int result = compare_counts(first->totals, second->totals, *(size_t *)metric);

	return result ?: strcmp(first->name, second->name);
}

static void put_percentiles(const struct builder *builder, const struct group *group, size_t metric)
{
	static const struct {
		const char *name;
		unsigned int percent, flags;
	} points[] = { { "min", 0, DETAIL },
		       { "p50", 50, 0 },
		       { "p90", 90, DETAIL },
		       { "p99", 99, 0 },
		       { "max", 100, 0 } };
	const struct histogram *histogram = &group->histograms[metric];
	unsigned int style = metric_style(metric) | (metric == builder->metric ? 0 : DETAIL);

	for (size_t i = 0; i < G_N_ELEMENTS(points); i++)
		table_put(builder->table, style | points[i].flags,
			  histogram->count ?
				  count_cell(histogram_percentile(histogram, points[i].percent)) :
				  NO_CELL,
			  "%s.%s", builder->analysis->facts.metrics.names[metric], points[i].name);
}

static void add_group(const struct builder *builder, const struct group *group)
{
	struct table *table = builder->table;

	start_row(builder, group->name, group_kind_names[group->kind]);
	if (KIND_BIT(group->kind) & INTERRUPTS) {
		char *label = g_strdup_printf("%s %" PRId64, group_kind_names[group->kind],
					      group->number);

		table_put(table, STYLE_TEXT, text_cell(label), "source");
		free(label);
	}
	table_put(table, STYLE_COUNT | SUMS, count_cell(group->count), "count");
	table_put(table, STYLE_COUNT | SUMS,
		  group->partial || !builder->shape->for_people ? count_cell(group->partial) :
								  NO_CELL,
		  "partial");
	if (group->kind == GROUP_CALL)
		table_put(table, STYLE_COUNT | SUMS,
			  group->no_entry || !builder->shape->for_people ?
				  count_cell(group->no_entry) :
				  NO_CELL,
			  "no-entry");
	table_put(table, STYLE_TIME | SUMS | (group->kind == GROUP_SPAN ? 0 : DETAIL),
		  count_cell(group->elapsed), "elapsed");
	put_costs(builder, group->totals, builder->analysis->facts.at_switch, group->lacked);
	for (size_t metric = 0; metric < builder->analysis->width; metric++) {
		if (metric != METRIC_EVENTS)
			put_percentiles(builder, group, metric);
	}
	table_put(table, STYLE_ID | DETAIL, group->worst_id ? count_cell(group->worst_id) : NO_CELL,
		  "worst");
}

static void rank_by(struct builder *builder, size_t metric)
{
	builder->metric = metric;
	builder->sort = builder->analysis->facts.metrics.names[metric];
}

static void build_groups(struct builder *builder, const char *title, unsigned int kinds)
{
	const struct analysis *analysis = builder->analysis;
	uint64_t totals[METRICS_MAX] = {};
	GPtrArray *groups = g_ptr_array_new();

	rank_by(builder, analysis->instance_sort);
	start_ranking(builder, g_strdup_printf("%s, by %s (p50, p99 and max are of one instance)",
					       title, builder->sort));
	for (size_t i = 0; i < analysis->groups->len; i++) {
		struct group *group = analysis->groups->pdata[i];

		if ((KIND_BIT(group->kind) & kinds) &&
		    (group->count || group->totals[METRIC_EVENTS]))
			g_ptr_array_add(groups, group);
	}
	g_ptr_array_sort_with_data(groups, compare_groups, &builder->metric);
	for (size_t i = 0; i < groups->len; i++) {
		add_group(builder, groups->pdata[i]);
		counts_add(totals, ((struct group *)groups->pdata[i])->totals, analysis->width);
	}
	g_ptr_array_unref(groups);
	table_end_limit(builder->table);
	/* Spans can nest, so their sum means nothing. */
	if (kinds != KIND_BIT(GROUP_SPAN))
		add_total(builder, totals, analysis->facts.at_switch);
}

static void build_calls(struct builder *builder)
{
	build_groups(builder, "System calls", KIND_BIT(GROUP_CALL));
}

static void build_interrupts(struct builder *builder)
{
	build_groups(builder, "Interrupts", INTERRUPTS);
}

static void build_spans(struct builder *builder)
{
	build_groups(builder, "Spans", KIND_BIT(GROUP_SPAN));
}

static void add_instance(const struct builder *builder, const struct instance *instance)
{
	const struct thread *thread = thread_identity(instance->thread);
	const struct group *group = instance->group;
	struct table *table = builder->table;

	start_row(builder, group->name, group_kind_names[group->kind]);
	table_put(table, STYLE_ID, count_cell(instance->id), "instance");
	table_put(table, STYLE_TEXT, text_cell(thread->name), "thread");
	table_put(table, STYLE_ID, id_cell(thread->tid), "tid");
	table_put(table, STYLE_ID | DETAIL, count_cell(instance->cpu), "cpu");
	table_put(table, STYLE_INSTANT | DETAIL,
		  count_cell(instance->begin - builder->analysis->begin), "start");
	table_put(table, STYLE_TIME, count_cell(instance->end - instance->begin), "elapsed");
	put_costs(builder, instance->counts, instance->missing | builder->analysis->facts.at_switch,
		  0);
	if (!(KIND_BIT(group->kind) & INTERRUPTS))
		table_put(table, STYLE_ID | DETAIL,
			  group->kind == GROUP_CALL ? number_cell(instance->value) :
						      count_cell((uint64_t)instance->value),
			  "value");
}

static void build_worst(struct builder *builder)
{
	rank_by(builder, builder->analysis->instance_sort);
	table_title(
		builder->table,
		g_strdup_printf(
			"The worst calls, spans and interrupts, by %s (tallytrace explain TRACE INSTANCE)",
			builder->sort));
	for (size_t kind = 0; kind < RANKINGS; kind++) {
		const GPtrArray *worst = builder->analysis->worst[kind];

		for (size_t i = 0; i < worst->len; i++)
			add_instance(builder, worst->pdata[i]);
	}
}

static void add_sampler(const struct builder *builder, struct hit *const *hits, size_t count)
{
	struct table *table = builder->table;
	double total = 0;

	table_begin_limit(table, builder->shape->limit);
	for (size_t i = 0; i < count; i++)
		total += (double)hits[i]->period;
	for (size_t i = 0; i < count; i++) {
		start_row(builder, hits[i]->symbol, "symbol");
		table_put(table, STYLE_TEXT, text_cell(hits[i]->object), "object");
		table_put(table, STYLE_TEXT, text_cell(hits[i]->sampler), "sampler");
		table_put(table, STYLE_COUNT | SUMS, count_cell(hits[i]->samples), "samples");
		table_put(table, STYLE_COUNT | SUMS, count_cell(hits[i]->period), "period");
		table_put(table, STYLE_PERCENT | SUMS, percent_cell((double)hits[i]->period, total),
			  "share");
	}
	table_end_limit(table);
}

static void build_symbols(struct builder *builder)
{
	struct hit *const *hits = (struct hit *const *)builder->analysis->hits->pdata;
	size_t count = builder->analysis->hits->len;

	table_title(builder->table, g_strdup("Sampled symbols"));
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && !strcmp(hits[end]->sampler, hits[first]->sampler))
			end++;
		add_sampler(builder, hits + first, end - first);
	}
}

const char *const report_table_names[] = { "summary",	"tracer",   "cpus",	  "threads",
					   "processes", "syscalls", "interrupts", "spans",
					   "symbols",	"worst",    NULL };

static void (*const builders[])(struct builder *) = {
	build_summary, build_tracer,	 build_cpus,  build_threads, build_processes,
	build_calls,   build_interrupts, build_spans, build_symbols, build_worst,
};

static void fill(struct table *table, void *context)
{
	struct builder *builder = context;

	builder->table = table;
	builder->build(builder);
}

void build_report(struct document *document, const struct analysis *analysis,
		  const struct report_shape *shape)
{
	struct builder builder = { .analysis = analysis, .shape = shape };

	describe_trace(document, analysis);
	find_ratios(&builder);
	rank_by(&builder, analysis->sort);
	for (size_t i = 0; i < G_N_ELEMENTS(builders); i++) {
		builder.build = builders[i];
		if (shape->tables & (1U << i))
			table_fill(document_table(document, report_table_names[i], NULL), fill,
				   &builder, sizeof(builder));
	}
	if (shape->tables != UINT32_MAX)
		note_empty_tables(document);
}

// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "live/columns.h"
#include "live/shortfall.h"
#include "live/stat-result.h"
#include "util/message.h"
#include "util/text.h"

static struct listing *create_listing(const struct stat_plan *plan, unsigned int by)
{
	struct listing *listing = listing_create(by, plan->request.metrics.count);

	listing->is_narrow = plan->follows_command || request_is_narrow(&plan->request);
	/* Each run has threads of its own, so only their names can be matched. */
	listing->by_name = plan->runs != 1;
	return listing;
}

void stat_result_init(struct stat_result *result, const struct stat_plan *plan)
{
	*result = (struct stat_result){ .plan = plan,
					.all = create_listing(plan, 0),
					.listings = g_ptr_array_new() };
	for (const struct grouping *grouping = groupings; grouping->by; grouping++) {
		if (plan->request.by & grouping->by)
			g_ptr_array_add(result->listings, create_listing(plan, grouping->by));
	}
}

void stat_result_clear(struct stat_result *result)
{
	for (size_t i = 0; i < result->listings->len; i++)
		listing_destroy(result->listings->pdata[i]);
	g_ptr_array_unref(result->listings);
	listing_destroy(result->all);
}

bool stat_result_add(struct stat_result *result, const struct tallytrace_sums *sums)
{
	const struct figures before = result->all->total;
	uint64_t elapsed = result->all->elapsed;
	bool good = listing_add(result->all, sums);

	for (size_t i = 0; good && i < result->listings->len; i++)
		good = listing_add(result->listings->pdata[i], sums);
	if (!good)
		complain("%s", tallytrace_error());
	result->runs = result->plan->runs == 1 ? 1 : result->runs + 1;
	result->elapsed_squares += powl(result->all->elapsed - elapsed, 2);
	for (size_t i = 0; i < FIGURE_METRICS; i++)
		result->squares[i] += powl(result->all->total.counts[i] - before.counts[i], 2);
	return good;
}

/* Returns the standard deviation of one run. That of a single run is not a number. */
static double deviation(const struct stat_result *result, uint64_t sum, long double squares)
{
	long double runs = result->runs;

	return runs > 1 ? (double)sqrtl(fmaxl(squares - powl(sum, 2) / runs, 0) / (runs - 1)) : NAN;
}

static double metric_deviation(const struct stat_result *result, size_t metric)
{
	return deviation(result, result->all->total.counts[metric], result->squares[metric]);
}

static char *scope_text(const struct stat_plan *plan)
{
	const struct request *request = &plan->request;
	const struct targets *targets = &request->targets;
	GString *text = g_string_new(NULL);
	char *part;

	if (plan->follows_command) {
		part = g_strjoinv(" ", plan->command);
		g_string_printf(text, "'%s'", part);
		free(part);
	} else if (targets->count == 1) {
		g_string_printf(text, "process %d", targets->pids[0]);
	} else if (targets->count) {
		g_string_printf(text, "%zu processes", targets->count);
	} else {
		g_string_assign(text, request->cgroups->len || request->cpus ? "all" :
									       "the whole system");
	}
	if (request->cgroups->len) {
		part = join_texts(request->cgroups, ", ");
		g_string_append_printf(text, " in %s", part);
		free(part);
	}
	if (request->cpus) {
		bool chosen[CPUS_MAX];

		for (unsigned int cpu = 0; cpu < CPUS_MAX; cpu++)
			chosen[cpu] = cpus_have(request->cpus, cpu);
		part = cpus_text(chosen, CPUS_MAX);
		g_string_append_printf(text, " on %s", part);
		free(part);
	}
	return g_string_free(text, false);
}

static void put_title(struct document *document, const struct columns *columns, const char *scope)
{
	GString *title = g_string_new(NULL);

	if (columns->instant)
		g_string_printf(title, "At %.3f s: ", (double)columns->instant / 1e9);
	g_string_append_printf(title, "%.3f s of %s",
			       (double)columns_mean(columns, columns->listing->elapsed) / 1e9,
			       scope);
	if (columns->runs > 1)
		g_string_append_printf(title, ", as the means of %" PRIu64 " runs", columns->runs);
	document->title = printable(title->str);
	g_string_free(title, true);
}

static void put_text(struct table *table, const char *key, char *text)
{
	table_put(table, STYLE_TEXT, text_cell(text), "%s", key);
	free(text);
}

/* tallytrace diff reads these. */
static void put_facts(struct table *about, const struct stat_result *result,
		      const struct columns *columns)
{
	const struct metrics *metrics = columns->metrics;
	const GPtrArray counters = { (void **)metrics->names + METRIC_COUNTERS,
				     (guint)metrics->count - METRIC_COUNTERS };
	const struct listing *all = result->all;
	struct utsname system;

	uname(&system);
	table_put(about, STYLE_TEXT, text_cell(system.nodename), "host");
	table_put(about, STYLE_TEXT, text_cell(system.release), "kernel");
	table_put(about, STYLE_TEXT, text_cell(all->is_narrow ? "process" : "system"), "scope");
	put_text(about, "counters", join_texts(&counters, ","));
	put_text(about, "gaps", shortfall_gapped(&all->total, metrics));
	table_put(about, STYLE_COUNT, count_cell(all->lost || all->overflow->seen_at),
		  "incomplete");
	table_put(about, STYLE_COUNT, count_cell(result->runs), "runs");
	table_put(about, STYLE_INSTANT, columns->instant ? count_cell(columns->instant) : NO_CELL,
		  "at");
	table_put(about, STYLE_TIME, count_cell(columns_mean(columns, all->elapsed)), "duration");
	table_put(about, STYLE_TIME,
		  real_cell(deviation(result, all->elapsed, result->elapsed_squares)),
		  "duration.stddev");
	for (size_t i = 0; i < metrics->count; i++) {
		const char *name = metrics->names[i];

		if (i == METRIC_EVENTS)
			continue;
		table_put(about, STYLE_COUNT, count_cell(columns_mean(columns, all->by_threads[i])),
			  "%s.workload", name);
		table_put(about, STYLE_COUNT,
			  count_cell(columns_mean(columns, all->overflow->figures.counts[i])),
			  "%s.unattributed", name);
		table_put(about, STYLE_COUNT, real_cell(metric_deviation(result, i)), "%s.stddev",
			  name);
	}
}

struct turning {
	const struct stat_result *result;
	const struct columns *columns;
	struct table *table;
};

static void put_line(const struct turning *turning, const char *name, struct cell cell,
		     double stddev)
{
	unsigned int style = cell.style & STYLE_MASK;
	double seconds = (double)columns_mean(turning->columns, turning->result->all->elapsed) /
			 1e9;
	struct table *table = turning->table;

	table_row(table);
	table_put(table, STYLE_TEXT, text_cell(name), "name");
	table_put(table, style, cell, "total");
	table_put(table, style,
		  cell.style & SUMS ? real_cell((double)cell.count / seconds) : NO_CELL,
		  "per-second");
	table_put(table, STYLE_PERCENT,
		  cell.type == CELL_UNSIGNED ? percent_cell(stddev, (double)cell.count) : NO_CELL,
		  "stddev");
}

/* Makes a line of each cell of the total's row. */
static void turn_row(const struct table *table, const struct row *row, void *context)
{
	const struct turning *turning = context;

	for (size_t i = 0; i < table->columns->len; i++) {
		const struct cell *cell = row_cell(row, i);
		const char *key = column_at(table, i)->key;
		int metric = metric_find(turning->columns->metrics, key);

		if (cell->type != CELL_NONE && cell->type != CELL_TEXT && !(cell->style & DETAIL))
			put_line(turning, key, *cell,
				 metric < 0 ? NAN :
					      metric_deviation(turning->result, (size_t)metric));
	}
}

/* People get a line for each counter, as from perf stat. */
static void add_totals(struct document *document, const struct stat_result *result,
		       const struct columns *columns)
{
	const struct listing *all = result->all;
	struct turning turning = { result, columns,
				   document_table(document, all->grouping->table,
						  g_strdup(all->grouping->title)) };
	struct cell elapsed = count_cell(columns_mean(columns, all->elapsed));
	struct document scratch;

	if (!columns->for_people) {
		columns_put_total(columns, turning.table, "total", NULL);
		return;
	}
	elapsed.style = STYLE_TIME;
	put_line(&turning, "elapsed", elapsed,
		 deviation(result, all->elapsed, result->elapsed_squares));
	document_init(&scratch);
	columns_put_total(columns, &scratch.facts, "total", NULL);
	table_walk(&scratch.facts, turn_row, &turning);
	document_clear(&scratch);
}

static void put_buckets(struct table *table, const struct columns *columns,
			const struct listed *row, const char *prefix, const char *name,
			const struct times *times)
{
	char *of = g_strconcat(prefix, name, NULL);

	for (unsigned int i = 0; i < NR_BUCKETS; i++) {
		uint64_t limit = tallytrace_bucket_limit(i);

		if (!times->buckets[i])
			continue;
		table_row(table);
		table_put(table, STYLE_TEXT, text_cell(row->name), "name");
		table_put(table, STYLE_TEXT | DETAIL, text_cell(row->kind), "kind");
		table_put(table, STYLE_ID, row->tid ? count_cell(row->tid) : NO_CELL, "tid");
		table_put(table, STYLE_ID, row->pid ? count_cell(row->pid) : NO_CELL, "pid");
		table_put(table, STYLE_INSTANT | DETAIL,
			  columns->instant ? count_cell(columns->instant) : NO_CELL, "at");
		table_put(table, STYLE_TEXT, text_cell(of), "of");
		table_put(table, STYLE_TIME, count_cell(i ? tallytrace_bucket_limit(i - 1) : 0),
			  "above");
		table_put(table, STYLE_TIME, limit == UINT64_MAX ? NO_CELL : count_cell(limit),
			  "up-to");
		table_put(table, STYLE_COUNT, count_cell(times->buckets[i]), "count");
		table_put(table, STYLE_PERCENT,
			  percent_cell((double)times->buckets[i], (double)times->count), "share");
	}
	free(of);
}

static void put_histograms(struct table *table, const struct columns *columns,
			   const struct listed *row)
{
	const struct figures *figures = &row->figures;

	if (columns->listing->grouping->by & BY_INSTANCES) {
		put_buckets(table, columns, row, "", "elapsed", &figures->elapsed);
		return;
	}
	for (size_t i = 0; i < NR_CAUSES; i++)
		put_buckets(table, columns, row, "delay.", delay_causes[i], &figures->delays[i]);
}

static const char *legend_of(unsigned int by)
{
	if (by == TALLYTRACE_BY_IRQ)
		return "";
	return by & BY_INSTANCES ? " (" ELAPSED_LEGEND ")" : " (" DELAY_LEGEND ")";
}

/* @histograms may be NULL. */
static void add_table(struct table *table, struct table *histograms, const struct columns *columns,
		      const struct request *request)
{
	const struct grouping *grouping = columns->listing->grouping;
	const char *natural = grouping->by == TALLYTRACE_BY_CPU ? "cpu" : NULL;
	char *sort = columns_find(columns, request->sort ?: natural) ?:
								       columns_find(columns, natural);
	GPtrArray *rows = columns_rank(columns, sort);
	size_t limit = natural && !request->has_limit ? 0 : request->limit;

	table_title(table,
		    g_strdup_printf("%s, by %s%s", grouping->title, sort, legend_of(grouping->by)));
	columns_fill(columns, table, rows, sort, limit);
	/* Spans can nest, so their sum means nothing. */
	if (columns->for_people && rows->len && grouping->by != TALLYTRACE_BY_SPAN)
		columns_put_total(columns, table, "[total]", sort);
	for (size_t i = 0; histograms && i < rows->len && (!limit || i < limit); i++)
		put_histograms(histograms, columns, rows->pdata[i]);
	g_ptr_array_unref(rows);
	free(sort);
}

void stat_result_show(const struct stat_result *result, uint64_t instant, struct document *document)
{
	const struct stat_plan *plan = result->plan;
	const GPtrArray *listings = result->listings;
	struct columns columns = { .listing = result->all,
				   .metrics = &plan->request.metrics,
				   .whole = &result->all->total,
				   .for_people = plan->format == FORMAT_TEXT,
				   .has_instant = plan->interval_ns,
				   .instant = instant,
				   .runs = result->runs };
	char *scope = scope_text(plan);
	struct table *histograms = NULL;
	size_t first;

	put_title(document, &columns, scope);
	table_row(&document->facts);
	put_text(&document->facts, "of", scope);
	put_facts(&document->facts, result, &columns);
	shortfall_note(document, result->all, columns.metrics);
	if (!listings->len || (columns.for_people && result->runs > 1))
		add_totals(document, result, &columns);
	first = document->tables->len;
	for (size_t i = 0; i < listings->len; i++)
		document_table(document, ((struct listing *)listings->pdata[i])->grouping->table,
			       NULL);
	if (plan->histograms)
		histograms = document_table(document, "histograms", g_strdup("Histograms"));
	if (histograms && !listings->len)
		put_histograms(histograms, &columns,
			       &(struct listed){ .name = "total",
						 .kind = "total",
						 .figures = result->all->total });
	for (size_t i = 0; i < listings->len; i++) {
		const struct listing *listing = listings->pdata[i];

		columns.listing = listing;
		add_table(document->tables->pdata[first + i], histograms, &columns, &plan->request);
		if (columns.for_people && !listing->nr_named)
			add_note(document->notes, "No %s were counted.", listing->grouping->table);
	}
}

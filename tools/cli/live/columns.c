// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/ratios.h"
#include "live/columns.h"
#include "live/shortfall.h"
#include "util/message.h"
#include "util/order.h"
#include "util/suggest.h"

/* A table while it is being filled. */
struct filling {
	const struct columns *columns;
	struct table *table;
	unsigned int by;
	size_t shared; /* the metric that shares are of */
	struct ratios ratios;
};

static void begin(struct filling *filling, const struct columns *columns, struct table *table,
		  const char *sort)
{
	int metric = sort ? metric_find(columns->metrics, sort) : -1;

	filling->columns = columns;
	filling->table = table;
	filling->by = columns->listing->grouping->by;
	filling->shared = metric < 0 ? metric_default(columns->metrics) : (size_t)metric;
	ratios_find(&filling->ratios, columns->metrics);
}

uint64_t columns_mean(const struct columns *columns, uint64_t count)
{
	return columns->runs ? (count + columns->runs / 2) / columns->runs : count;
}

static void put_count(const struct filling *filling, unsigned int flags, const char *key,
		      uint64_t count, bool known)
{
	const struct columns *columns = filling->columns;
	struct cell cell = columns->rates ? real_cell((double)count * 1e9 /
						      (double)columns->listing->elapsed) :
					    count_cell(columns_mean(columns, count));

	table_put(filling->table, STYLE_COUNT | SUMS | flags, known ? cell : NO_CELL, "%s%s", key,
		  columns->rates ? "/s" : "");
}

/* As a rate, a time is a percentage of the interval, as in top(1). */
static void put_time(const struct filling *filling, const char *key, uint64_t ns, bool known)
{
	const struct columns *columns = filling->columns;
	struct cell cell = columns->rates ?
				   percent_cell((double)ns, (double)columns->listing->elapsed) :
				   count_cell(columns_mean(columns, ns));

	table_put(filling->table, (columns->rates ? STYLE_PERCENT : STYLE_TIME) | SUMS,
		  known ? cell : NO_CELL, "%s", key);
}

static void put_percentiles(const struct filling *filling, const char *key, unsigned int flags,
			    const struct times *times)
{
	static const struct {
		const char *name;
		unsigned int percent, flags;
	} points[] = {
		{ "p50", 50, 0 }, { "p90", 90, DETAIL }, { "p99", 99, 0 }, { "max", 100, 0 }
	};

	for (size_t i = 0; i < G_N_ELEMENTS(points); i++)
		table_put(filling->table, STYLE_TIME | flags | points[i].flags,
			  times->count ? count_cell(times_percentile(times, points[i].percent)) :
					 NO_CELL,
			  "%s.%s", key, points[i].name);
}

static void put_delay(const struct filling *filling, const struct figures *figures, bool known)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < NR_CAUSES; i++)
		sum += figures->delays[i].sum;
	put_time(filling, "delay", sum, known);
	for (size_t i = 0; i < NR_CAUSES; i++) {
		char key[32];

		g_snprintf(key, sizeof(key), "delay.%s", delay_causes[i]);
		put_time(filling, key, figures->delays[i].sum, known);
		if (filling->columns->rates)
			continue;
		table_put(filling->table, STYLE_COUNT | SUMS | DETAIL,
			  known ? count_cell(columns_mean(filling->columns,
							  figures->delays[i].count)) :
				  NO_CELL,
			  "%s.count", key);
		put_percentiles(filling, key, DETAIL, &figures->delays[i]);
	}
}

static void put_id(const struct filling *filling, unsigned int flags, const char *key, uint64_t id,
		   bool known)
{
	table_put(filling->table, STYLE_ID | flags, known ? count_cell(id) : NO_CELL, "%s", key);
}

static void put_key(const struct filling *filling, const struct listed *row)
{
	struct table *table = filling->table;
	unsigned int by = filling->by;

	table_put(table, STYLE_TEXT, text_cell(row->name), "name");
	table_put(table, STYLE_TEXT | DETAIL, text_cell(row->kind), "kind");
	if (filling->columns->has_instant)
		table_put(table, STYLE_INSTANT | DETAIL,
			  filling->columns->instant ? count_cell(filling->columns->instant) :
						      NO_CELL,
			  "at");
	if (by == TALLYTRACE_BY_THREAD)
		put_id(filling, 0, "tid", row->tid, row->tid);
	if (by == TALLYTRACE_BY_THREAD || by == TALLYTRACE_BY_PROCESS)
		put_id(filling, by == TALLYTRACE_BY_THREAD ? DETAIL : 0, "pid", row->pid, row->pid);
	if (by == TALLYTRACE_BY_CGROUP)
		put_id(filling, DETAIL, "id", row->id, row->id);
	/* In top, "cpu" is the column of the time on a CPU. */
	if (by == TALLYTRACE_BY_CPU && !filling->columns->rates)
		put_id(filling, DETAIL, "cpu", row->id, !row->is_rest);
	if (by == TALLYTRACE_BY_IRQ) {
		char *source = g_strdup_printf("%s %" PRIu64, row->kind, row->id);

		table_put(table, STYLE_TEXT, row->is_rest ? NO_CELL : text_cell(source), "source");
		free(source);
	}
}

/* A counter that had a gap and is 0 may never have counted, so it gets no figure. */
static uint64_t missing_of(const struct figures *figures)
{
	uint64_t metrics = 0;

	for (size_t i = METRIC_COUNTERS; i < FIGURE_METRICS; i++)
		metrics |= figures->gaps[i] && !figures->counts[i] ? METRIC_BIT(i) : 0;
	return metrics;
}

static void put_counters(const struct filling *filling, const struct figures *figures)
{
	const struct metrics *metrics = filling->columns->metrics;
	uint64_t missing = missing_of(figures);

	for (size_t i = METRIC_COUNTERS; i < metrics->count; i++)
		put_count(filling, 0, metrics->names[i], figures->counts[i],
			  !(missing & METRIC_BIT(i)));
}

static void put_ratios(const struct filling *filling, const struct figures *figures)
{
	ratios_put(filling->table, &filling->ratios, figures->counts, missing_of(figures),
		   figures_gapped(figures));
}

static void put_instances(const struct filling *filling, const struct figures *figures)
{
	if (filling->by & BY_INSTANCES)
		put_count(filling, 0, "count", figures->instances, true);
	if (filling->by & (TALLYTRACE_BY_SYSCALL | TALLYTRACE_BY_SPAN))
		put_count(filling, 0, "errors", figures->errors, true);
}

static void put_waits(const struct filling *filling, const struct listed *row)
{
	const struct figures *figures = &row->figures;

	if (!(filling->by & BY_INSTANCES)) {
		put_delay(filling, figures, !row->is_no_thread);
	} else if (filling->by != TALLYTRACE_BY_IRQ) {
		if (!filling->columns->rates)
			put_time(filling, "elapsed", figures->elapsed.sum, true);
		put_percentiles(filling, "elapsed", 0, &figures->elapsed);
	}
}

/* A narrow terminal shows only the first columns, so top has the short and telling ones first. */
static void put_rates(const struct filling *filling, const struct listed *row)
{
	const struct figures *figures = &row->figures;
	uint64_t idle = filling->by == TALLYTRACE_BY_CPU ? figures->idle : 0;

	put_time(filling, "cpu", figures->counts[METRIC_TIME] - idle, true);
	put_instances(filling, figures);
	put_ratios(filling, figures);
	put_waits(filling, row);
	put_counters(filling, figures);
}

static void put_totals(const struct filling *filling, const struct listed *row)
{
	const struct listing *listing = filling->columns->listing;
	const struct figures *figures = &row->figures;
	size_t shared = filling->shared;

	put_instances(filling, figures);
	put_time(filling, "time", figures->counts[METRIC_TIME], true);
	if (!(filling->by & ~TALLYTRACE_BY_CPU))
		put_time(filling, "idle", figures->idle, !listing->is_narrow);
	put_counters(filling, figures);
	put_ratios(filling, figures);
	if (filling->by)
		table_put(filling->table, STYLE_PERCENT | SUMS,
			  missing_of(figures) & METRIC_BIT(shared) ?
				  NO_CELL :
				  percent_cell((double)figures->counts[shared],
					       (double)filling->columns->whole->counts[shared]),
			  "share");
	put_waits(filling, row);
}

/* Every row gets every column, so that the columns are the same in each interval. */
static void put_row(const struct filling *filling, const struct listed *row)
{
	char *gaps = shortfall_gapped(&row->figures, filling->columns->metrics);

	table_row(filling->table);
	put_key(filling, row);
	(filling->columns->rates ? put_rates : put_totals)(filling, row);
	if (!(filling->by & BY_INSTANCES))
		put_count(filling, filling->by && !filling->columns->rates ? DETAIL : 0, "switches",
			  row->figures.switches, true);
	table_put(filling->table, STYLE_TEXT, *gaps ? text_cell(gaps) : NO_CELL, "gaps");
	free(gaps);
}

void columns_put_total(const struct columns *columns, struct table *table, const char *name,
		       const char *sort)
{
	const struct listed total = { .name = (char *)name,
				      .kind = "total",
				      .is_rest = columns->listing->grouping->by,
				      .figures = columns->listing->total };
	struct filling filling;

	begin(&filling, columns, table, sort);
	put_row(&filling, &total);
}

void columns_fill(const struct columns *columns, struct table *table, const GPtrArray *rows,
		  const char *sort, size_t limit)
{
	struct filling filling;
	size_t at = 0;

	begin(&filling, columns, table, sort);
	table_begin_limit(table, limit);
	for (; at < rows->len && !((struct listed *)rows->pdata[at])->is_rest; at++)
		put_row(&filling, rows->pdata[at]);
	table_end_limit(table);
	for (; at < rows->len; at++)
		put_row(&filling, rows->pdata[at]);
}

/* Returns the keys of the columns that can sort. */
static GPtrArray *sortable_keys(const struct columns *columns)
{
	GPtrArray *keys = g_ptr_array_new_with_free_func(free);
	struct document blank;

	document_init(&blank);
	columns_put_total(columns, &blank.facts, "", NULL);
	for (size_t i = 0; i < blank.facts.columns->len; i++) {
		const struct column *column = column_at(&blank.facts, i);

		if ((column->style & STYLE_MASK) != STYLE_TEXT &&
		    !(columns->rates && (column->style & DETAIL)))
			g_ptr_array_add(keys, g_strdup(column->key));
	}
	document_clear(&blank);
	return keys;
}

/* "other" names delay.other, and any spelling of a counter names its count or its rate. */
static bool names_key(const struct columns *columns, const char *word, const char *key)
{
	int metric = metric_find(columns->metrics, word);
	const char *name = metric < 0 ? word : columns->metrics->names[metric];
	const char *last = strrchr(key, '.');
	size_t length = strlen(name);

	return (last && !strcasecmp(last + 1, word)) ||
	       (!strncasecmp(key, name, length) && (!key[length] || !strcmp(key + length, "/s")));
}

char *columns_find(const struct columns *columns, const char *word)
{
	GPtrArray *keys = sortable_keys(columns);
	char *found = NULL;

	if (!word)
		word = columns->rates ? "cpu" :
					columns->metrics->names[metric_default(columns->metrics)];
	for (size_t i = 0; !found && i < keys->len; i++) {
		if (names_key(columns, word, keys->pdata[i]))
			found = g_strdup(keys->pdata[i]);
	}
	g_ptr_array_unref(keys);
	return found;
}

bool columns_require(const struct metrics *metrics, bool rates, unsigned int by, const char *word)
{
	struct listing *listing = listing_create(0, metrics->count);
	const struct columns columns = {
		.listing = listing, .whole = &listing->total, .metrics = metrics, .rates = rates
	};
	char *found = NULL;

	for (const struct grouping *grouping = groupings; !found && grouping->by; grouping++) {
		if (!(by & grouping->by))
			continue;
		listing->grouping = grouping;
		found = columns_find(&columns, word);
	}
	if (!found) {
		GPtrArray *keys = sortable_keys(&columns);
		char *hint = suggestion(word, keys);

		complain("there is no column \"%s\" to sort by; %s", word, hint);
		free(hint);
		g_ptr_array_unref(keys);
	}
	listing_destroy(listing);
	free(found);
	return found;
}

struct ranked {
	struct listed *row;
	double value;
};

static int compare_ranked(const void *a, const void *b)
{
	const struct ranked *first = a, *second = b;

	if (first->row->is_rest || second->row->is_rest)
		return first->row->is_rest - second->row->is_rest ?:
			       strcmp(first->row->name, second->row->name);
	if (first->value != second->value)
		return first->value < second->value ? 1 : -1;
	return order(second->row->figures.counts[METRIC_TIME], first->row->figures.counts[METRIC_TIME]) ?:
		       strcmp(first->row->name, second->row->name) ?:
		       order(first->row->id, second->row->id);
}

struct reading {
	const char *key;
	double value;
};

static void read_value(const struct table *table, const struct row *row, void *context)
{
	struct reading *reading = context;

	for (size_t i = 0; i < table->columns->len; i++) {
		const struct cell *cell = row_cell(row, i);

		if (cell->type == CELL_NONE || strcmp(column_at(table, i)->key, reading->key) != 0)
			continue;
		reading->value = cell->type == CELL_REAL ? cell->real : (double)cell->count;
		/* Numbers that are names count upwards. */
		if ((cell->style & STYLE_MASK) == STYLE_ID)
			reading->value = -reading->value;
	}
}

/* The value is read back from a table of this one row, so that every column can sort. */
static double value_of(struct filling *filling, const struct listed *row, const char *sort)
{
	struct reading reading = { sort, -INFINITY };
	struct document scratch;

	document_init(&scratch);
	filling->table = &scratch.facts;
	put_row(filling, row);
	table_walk(filling->table, read_value, &reading);
	filling->table = NULL;
	document_clear(&scratch);
	return reading.value;
}

GPtrArray *columns_rank(const struct columns *columns, const char *sort)
{
	const struct listing *listing = columns->listing;
	GArray *ranks = g_array_new(false, false, sizeof(struct ranked));
	GPtrArray *rows = g_ptr_array_new();
	struct filling filling;

	begin(&filling, columns, NULL, sort);
	for (size_t i = 0; i < listing->rows->len; i++) {
		struct ranked ranked = { .row = listing->rows->pdata[i] };

		if (ranked.row == listing->overflow && !ranked.row->seen_at && columns->for_people)
			continue;
		ranked.value = value_of(&filling, ranked.row, sort);
		g_array_append_val(ranks, ranked);
	}
	g_array_sort(ranks, compare_ranked);
	for (size_t i = 0; i < ranks->len; i++)
		g_ptr_array_add(rows, g_array_index(ranks, struct ranked, i).row);
	g_array_unref(ranks);
	return rows;
}

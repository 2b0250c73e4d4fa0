// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "passes/charts.h"
#include "passes/costs.h"
#include "table/chart.h"
#include "util/text.h"

#define BARS_MAX  15
#define RATE_BINS 320

_Static_assert(BAR_PARTS == THREAD_PARTS, "a bar has each part of a thread");

/* What each CPU counted over time, in a fixed number of bins that widen as the trace goes on. */
struct rates {
	const struct analysis *analysis;
	uint64_t bin_time;
	GPtrArray *cpus; /* by number: RATE_BINS doubles for each metric; or NULL */
};

static void widen(struct rates *rates)
{
	rates->bin_time *= 2;
	for (size_t cpu = 0; cpu < rates->cpus->len; cpu++) {
		double *bins = rates->cpus->pdata[cpu];

		for (size_t i = 0; bins && i < rates->analysis->width; i++, bins += RATE_BINS) {
			for (size_t bin = 0; bin < RATE_BINS / 2; bin++)
				bins[bin] = bins[2 * bin] + bins[2 * bin + 1];
			memset(bins + RATE_BINS / 2, 0, RATE_BINS / 2 * sizeof(*bins));
		}
	}
}

static double *bins_of(struct rates *rates, size_t cpu)
{
	if (rates->cpus->len <= cpu)
		g_ptr_array_set_size(rates->cpus, (int)cpu + 1);
	if (!rates->cpus->pdata[cpu])
		rates->cpus->pdata[cpu] = g_malloc0_n(RATE_BINS * rates->analysis->width,
						      sizeof(double));
	return rates->cpus->pdata[cpu];
}

/* The trace does not show when in the last @length the counts came, so they are spread evenly. */
static void spread(struct rates *rates, const struct step *step, uint64_t length, uint64_t metrics)
{
	uint64_t end = step->event->time - rates->analysis->begin, begin = end - length;
	double *bins = bins_of(rates, step->cpu->number);

	while (end / rates->bin_time >= RATE_BINS)
		widen(rates);
	for (uint64_t bin = begin / rates->bin_time; bin <= end / rates->bin_time; bin++) {
		uint64_t start = bin * rates->bin_time;
		uint64_t from = begin > start ? begin - start : 0;
		uint64_t to = end - start < rates->bin_time ? end - start : rates->bin_time;
		double share = length ? (double)(to - from) / (double)length : 1;

		for (size_t i = 0; i < rates->analysis->width; i++) {
			if (metrics & METRIC_BIT(i))
				bins[i * RATE_BINS + bin] += share * (double)step->counts[i];
		}
	}
}

/* The chart of time shows how busy a CPU was, so the time of the idle task is left out. */
static void add_step(void *state, const struct step *step)
{
	struct rates *rates = state;
	uint64_t at_switch = rates->analysis->facts.at_switch;
	bool idle = step->thread && !step->thread->tid && !step->interrupt;

	rates->bin_time = rates->bin_time ?: 1;
	spread(rates, step, step->counts[METRIC_TIME],
	       ~at_switch & ~(idle ? METRIC_BIT(METRIC_TIME) : 0));
	if (at_switch && step->event->kind == EVENT_SWITCH)
		spread(rates, step, step->slice_time, at_switch);
}

/* Returns a CPU's bins of one metric, or NULL if it never counted that. */
static const double *rates_of(const struct rates *rates, size_t cpu, size_t metric)
{
	const double *bins = cpu < rates->cpus->len ? rates->cpus->pdata[cpu] : NULL;
	const struct cpu *state = bins ? rates->analysis->cpus->pdata[cpu] : NULL;

	if (!state || ((state->lacked & METRIC_BIT(metric)) && !state->totals[metric]))
		return NULL;
	return bins + metric * RATE_BINS;
}

static void *create(struct analysis *analysis)
{
	struct rates *rates = g_new0(struct rates, 1);

	rates->analysis = analysis;
	rates->cpus = g_ptr_array_new_with_free_func(free);
	return rates;
}

static void destroy(void *rates)
{
	g_ptr_array_unref(((struct rates *)rates)->cpus);
	free(rates);
}

const struct pass charts_pass = { .create = create, .on_step = add_step, .destroy = destroy };

/* Adds nothing and returns false if the bar would be empty. */
static bool add_bar(struct chart *chart, const struct thread *thread, size_t metric)
{
	struct chart_bar bar = { .has_id = thread->tid != NO_TID,
				 .id = thread->tid,
				 .value = (double)thread->own[metric] };
	bool empty = true;

	for (size_t part = 0; part < THREAD_PARTS; part++) {
		bar.parts[part] = (double)thread->parts[part][metric];
		empty &= !thread->parts[part][metric];
	}
	if (empty)
		return false;
	bar.name = printable(thread->name);
	g_ptr_array_add(chart->bars, g_memdup2(&bar, sizeof(bar)));
	return true;
}

static void add_bars(struct chart *chart, const struct analysis *analysis, size_t metric)
{
	static const char *const legends[THREAD_PARTS] = {
		"user code",	  "system calls",     "user or kernel, not known",
		"kernel workers", "IRQs that hit it", "softirqs that hit it"
	};
	GPtrArray *threads = g_ptr_array_new();

	for (size_t part = 0; part < THREAD_PARTS; part++)
		chart->parts[part] = (struct chart_part){ part_names[part], legends[part] };
	rank_threads(threads, analysis, metric);
	chart->threads = threads->len;
	for (size_t i = 0; i < threads->len && i < BARS_MAX; i++) {
		if (!add_bar(chart, threads->pdata[i], metric))
			break;
	}
	g_ptr_array_unref(threads);
}

static void add_series(struct chart *chart, const struct rates *rates, size_t metric)
{
	chart->duration = rates->analysis->now - rates->analysis->begin;
	chart->bin_time = rates->bin_time;
	/* The last events may be in a channel that is not charged, and so lie beyond the last bin. */
	if (chart->duration && chart->bin_time)
		chart->bins = MIN((chart->duration - 1) / chart->bin_time + 1, RATE_BINS);
	for (size_t cpu = 0; chart->bins && cpu < rates->cpus->len; cpu++) {
		const double *counts = rates_of(rates, cpu, metric);
		struct chart_series *series;

		if (!counts)
			continue;
		series = g_malloc(sizeof(*series) + chart->bins * sizeof(double));
		series->cpu = cpu;
		for (size_t bin = 0; bin < chart->bins; bin++) {
			/* The last bin is shorter, because it ends with the trace. */
			uint64_t left = chart->duration - bin * chart->bin_time;

			series->rates[bin] = counts[bin] / (double)MIN(left, chart->bin_time);
		}
		g_ptr_array_add(chart->series, series);
	}
}

void add_charts(struct document *document, const struct analysis *analysis)
{
	for (size_t i = 0; i < analysis->width; i++) {
		struct chart *chart = chart_create(analysis->facts.metrics.names[i],
						   metric_style(i));

		chart->selected = i == analysis->sort;
		add_bars(chart, analysis, i);
		add_series(chart, analysis_pass_state(analysis, &charts_pass), i);
		g_ptr_array_add(document->charts, chart);
	}
}

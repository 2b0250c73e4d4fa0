// SPDX-License-Identifier: MIT
#include <stdbool.h>
#include <string.h>

#include <glib.h>

#include "passes/charts.h"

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

/* Nothing tells when in the last @length the counts came, so they are spread evenly. */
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

void rates_add(void *observer, const struct step *step)
{
	struct rates *rates = observer;
	uint64_t at_switch = rates->analysis->facts.at_switch;
	bool idle = step->thread && !step->thread->tid && !step->interrupt;

	rates->bin_time = rates->bin_time ?: 1;
	spread(rates, step, step->counts[METRIC_TIME],
	       ~at_switch & ~(idle ? METRIC_BIT(METRIC_TIME) : 0));
	if (at_switch && step->event->kind == EVENT_SWITCH)
		spread(rates, step, step->slice_time, at_switch);
}

const double *rates_of(const struct rates *rates, size_t cpu, size_t metric)
{
	const double *bins = cpu < rates->cpus->len ? rates->cpus->pdata[cpu] : NULL;
	const struct cpu *state = bins ? rates->analysis->cpus->pdata[cpu] : NULL;

	if (!state || ((state->lacked & METRIC_BIT(metric)) && !state->totals[metric]))
		return NULL;
	return bins + metric * RATE_BINS;
}

void rates_clear(struct rates *rates)
{
	g_ptr_array_unref(rates->cpus);
}

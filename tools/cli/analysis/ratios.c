// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>

#include <glib.h>

#include "analysis/ratios.h"

static int find_in_mode(const struct metrics *metrics, const char *counter, const char *mode)
{
	char *name = g_strdup_printf("%s%s", counter, mode);
	int metric = metric_find(metrics, name);

	free(name);
	return metric;
}

static void add_ratio(struct ratios *ratios, const struct metrics *metrics, const char *key,
		      const char *above, const char *below, bool percent)
{
	for (size_t i = 0; i < NR_METRIC_MODIFIERS; i++) {
		int first = find_in_mode(metrics, above, metric_modifiers[i]);
		int second = find_in_mode(metrics, below, metric_modifiers[i]);

		if (first >= 0 && second >= 0) {
			struct ratio *ratio = &ratios->each[ratios->count++];

			*ratio = (struct ratio){ "", (size_t)first, (size_t)second, percent };
			snprintf(ratio->key, sizeof(ratio->key), "%s%s", key, metric_modifiers[i]);
		}
	}
}

void ratios_find(struct ratios *ratios, const struct metrics *metrics)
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
	ratios->count = 0;
	add_ratio(ratios, metrics, "IPC", "instructions", "cycles", false);
	for (size_t i = 0; i < G_N_ELEMENTS(misses); i++)
		add_ratio(ratios, metrics, misses[i][0], misses[i][1], misses[i][2], true);
}

static void put_ratio(struct table *table, const struct ratio *ratio, const uint64_t *counts,
		      uint64_t missing, uint64_t lacked)
{
	uint64_t both = METRIC_BIT(ratio->above) | METRIC_BIT(ratio->below);
	double above = (double)counts[ratio->above] * (ratio->percent ? 100 : 1);
	/* A ratio means nothing unless both counters cover the same CPUs. */
	bool known = counts[ratio->below] && !(missing & both) &&
		     (!(lacked & both) || (lacked & both) == both);

	table_put(table, ratio->percent ? STYLE_PERCENT : STYLE_RATIO,
		  known ? real_cell(above / (double)counts[ratio->below]) : NO_CELL, "%s",
		  ratio->key);
}

void ratios_put(struct table *table, const struct ratios *ratios, const uint64_t *counts,
		uint64_t missing, uint64_t lacked)
{
	for (size_t i = 0; i < ratios->count; i++)
		put_ratio(table, &ratios->each[i], counts, missing, lacked);
}

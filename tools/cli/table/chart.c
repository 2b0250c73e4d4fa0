// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "table/chart.h"

static void destroy_bar(void *bar)
{
	free(((struct chart_bar *)bar)->name);
	free(bar);
}

struct chart *chart_create(const char *metric, unsigned int style)
{
	struct chart *chart = g_new0(struct chart, 1);

	chart->metric = metric;
	chart->style = style;
	chart->bars = g_ptr_array_new_with_free_func(destroy_bar);
	chart->series = g_ptr_array_new_with_free_func(free);
	return chart;
}

void chart_destroy(void *chart)
{
	g_ptr_array_unref(((struct chart *)chart)->bars);
	g_ptr_array_unref(((struct chart *)chart)->series);
	free(chart);
}

// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "render/layout.h"
#include "util/text.h"

/* A longer cell pushes the rest of its own row to the right, and not that of every row. */
#define COLUMN_WIDTH_MAX 48

struct widths {
	size_t *of, count;
};

static void measure_row(const struct table *table, const struct row *row, void *context)
{
	const struct widths *widths = context;

	for (size_t i = 0; i < row->count && i < widths->count; i++) {
		const struct column *column = table->columns->pdata[i];
		size_t width;
		char *text;

		if ((column->style & DETAIL) || row->cells[i].type == CELL_NONE)
			continue;
		text = cell_text(&row->cells[i]);
		width = text_width(text);
		free(text);
		widths->of[i] = widths->of[i] ?: text_width(column_title(column));
		if (width > widths->of[i] && width <= COLUMN_WIDTH_MAX)
			widths->of[i] = width;
	}
}

size_t *table_widths(struct table *table)
{
	struct widths widths = { g_malloc0_n(table->columns->len, sizeof(size_t)),
				 table->columns->len };

	table_walk(table, measure_row, &widths);
	return widths.of;
}

const char *column_title(const struct column *column)
{
	const char *dot = strchr(column->key, '.');

	return dot && !(column->style & WHOLE_KEY) ? dot + 1 : column->key;
}

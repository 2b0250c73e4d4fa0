// SPDX-License-Identifier: MIT
/* Renders a document as aligned columns for a terminal. */
#include <stdio.h>
#include <stdlib.h>

#include <glib.h>

#include "render/layout.h"
#include "render/render.h"
#include "table/cell.h"
#include "table/table.h"
#include "util/text.h"

/* @row is NULL for the heading. */
static void write_text_row(const struct table *table, const struct row *row, void *context)
{
	const struct table_writer *writer = context;
	const size_t *widths = writer->columns;
	size_t owed = 0; /* spaces, which are not written at the end of a line */

	for (size_t i = 0; i < writer->count; i++) {
		bool left = (column_at(table, i)->style & STYLE_MASK) == STYLE_TEXT;
		size_t padding;
		char *text;

		if (!widths[i])
			continue;
		text = row ? cell_text(row_cell(row, i)) :
			     g_strdup(column_title(column_at(table, i)));
		padding = widths[i] > text_width(text) ? widths[i] - text_width(text) : 0;
		owed += 2 + (left ? 0 : padding);
		if (*text) {
			fprintf(writer->out, "%*s%s", (int)owed, "", text);
			owed = 0;
		}
		owed += left ? padding : 0;
		free(text);
	}
	fputc('\n', writer->out);
}

static void write_text_table(FILE *out, struct table *table)
{
	struct table_writer writer = { .out = out, .count = table->columns->len };

	writer.columns = table_widths(table);
	fprintf(out, "\n%s\n", table->title);
	write_text_row(table, NULL, &writer);
	table_walk(table, write_text_row, &writer);
	free(writer.columns);
}

void render_text(FILE *out, const struct document *document)
{
	fprintf(out, "%s\n", document->title);
	if (document->subtitle)
		fprintf(out, "%s\n", document->subtitle);
	for (size_t i = 0; i < document->notes->len; i++)
		fprintf(out, "Note: %s\n", (char *)document->notes->pdata[i]);
	for (size_t i = 0; i < document->tables->len; i++) {
		struct table *table = document->tables->pdata[i];

		if (table->count)
			write_text_table(out, table);
	}
}

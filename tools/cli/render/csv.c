// SPDX-License-Identifier: MIT
/* Renders a document as CSV. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "render/layout.h"
#include "render/number.h"
#include "render/render.h"
#include "table/cell.h"
#include "table/table.h"

static void write_csv_cell(FILE *out, const struct cell *cell)
{
	const char *text = cell->text;

	fputc(',', out);
	write_number(out, cell);
	if (cell->type != CELL_TEXT)
		return;
	/*
	 * A spreadsheet would run text that starts so as a formula, even in quotes. An apostrophe
	 * stops it.
	 */
	fputs(strspn(text + strspn(text, " "), "=+-@") ? "\"'" : "\"", out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	fputc('"', out);
}

static size_t place_of(const GPtrArray *columns, const char *key)
{
	size_t at = 0;

	while (at < columns->len && strcmp(((struct column *)columns->pdata[at])->key, key) != 0)
		at++;
	return at;
}

static void write_csv_row(const struct table *table, const struct row *row, void *context)
{
	const struct table_writer *writer = context;

	fputs(table->name, writer->out);
	for (size_t at = 0; at < writer->count; at++)
		write_csv_cell(writer->out, row_cell(row, writer->columns[at]));
	fputc('\n', writer->out);
}

/* CSV holds only one table, so this one has the columns of all of them. */
void render_csv(FILE *out, const struct document *document)
{
	struct table_writer writer = { .out = out };
	GPtrArray *all = g_ptr_array_new();

	for (size_t i = 0; i < document->notes->len; i++)
		fprintf(stderr, "tallytrace: note: %s\n", (char *)document->notes->pdata[i]);
	fputs("table", out);
	for (size_t i = 0; i < document->tables->len; i++) {
		const struct table *table = document->tables->pdata[i];

		for (size_t column = 0; column < table->columns->len; column++) {
			if (place_of(all, column_at(table, column)->key) < all->len)
				continue;
			g_ptr_array_add(all, table->columns->pdata[column]);
			fprintf(out, ",%s", column_at(table, column)->key);
		}
	}
	fputc('\n', out);
	writer.count = all->len;
	writer.columns = g_malloc0_n(all->len, sizeof(size_t));
	for (size_t i = 0; i < document->tables->len; i++) {
		struct table *table = document->tables->pdata[i];

		for (size_t at = 0; at < all->len; at++)
			writer.columns[at] = place_of(table->columns,
						      ((struct column *)all->pdata[at])->key);
		table_walk(table, write_csv_row, &writer);
	}
	free(writer.columns);
	g_ptr_array_unref(all);
}

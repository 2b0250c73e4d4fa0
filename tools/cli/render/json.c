// SPDX-License-Identifier: MIT
/* Renders a document as JSON. */
#include <stdio.h>
#include <string.h>

#include "render/layout.h"
#include "render/number.h"
#include "render/render.h"
#include "table/cell.h"
#include "table/table.h"

/*
 * We write JSON ourselves because json-c would need the whole document in memory. @text has been
 * through printable(), so it has no control character to escape.
 */
static void write_json_text(FILE *out, const char *text)
{
	fputc('"', out);
	while (*text) {
		size_t plain = strcspn(text, "\"\\");

		fwrite(text, 1, plain, out);
		text += plain;
		if (*text)
			fprintf(out, "\\%c", *text++);
	}
	fputc('"', out);
}

static void write_json_object(FILE *out, const struct table *table, const struct row *row,
			      const char *indent)
{
	const char *separator = "\n";

	fputc('{', out);
	for (size_t i = 0; i < row->count; i++) {
		const struct cell *cell = &row->cells[i];

		if (cell->type == CELL_NONE)
			continue;
		fprintf(out, "%s%s  ", separator, indent);
		write_json_text(out, column_at(table, i)->key);
		fputs(": ", out);
		write_number(out, cell);
		if (cell->type == CELL_TEXT)
			write_json_text(out, cell->text);
		separator = ",\n";
	}
	fprintf(out, "\n%s}", indent);
}

static void write_json_facts(const struct table *table, const struct row *row, void *out)
{
	fputs(",\n  \"about\": ", out);
	write_json_object(out, table, row, "  ");
}

static void write_json_row(const struct table *table, const struct row *row, void *context)
{
	struct table_writer *writer = context;

	fputs(writer->rows++ ? ",\n    " : "\n    ", writer->out);
	write_json_object(writer->out, table, row, "    ");
}

void render_json(FILE *out, struct document *document)
{
	fprintf(out, "{\n  \"format\": %d", JSON_FORMAT);
	table_walk(&document->facts, write_json_facts, out);
	fputs(",\n  \"notes\": [", out);
	for (size_t i = 0; i < document->notes->len; i++) {
		fputs(i ? ",\n    " : "\n    ", out);
		write_json_text(out, document->notes->pdata[i]);
	}
	for (size_t i = 0; i < document->tables->len; i++) {
		struct table *table = document->tables->pdata[i];
		struct table_writer writer = { .out = out };

		fprintf(out, "\n  ],\n  \"%s\": [", table->name);
		table_walk(table, write_json_row, &writer);
	}
	fputs("\n  ]\n}\n", out);
}

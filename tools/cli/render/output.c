// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <glib.h>
#include <json-c/json.h>

#include "render/output.h"
#include "util/memory.h"
#include "util/scratch.h"
#include "util/util.h"

static FILE *open_partial(struct output *output, mode_t mode)
{
	FILE *file = NULL;
	int fd;

	output->partial = g_strdup_printf("%s.XXXXXX", output->path);
	fd = mkstemp(output->partial);
	if (fd >= 0) {
		scratch_add(output->partial);
		/* Some file systems have no modes. */
		(void)fchmod(fd, mode);
		file = must(fdopen(fd, "w"));
	}
	return file;
}

bool output_open(struct output *output, const char *path)
{
	struct stat status;
	mode_t mask = umask(0);

	umask(mask);
	*output = (struct output){ .file = stdout };
	if (!path || !strcmp(path, "-"))
		return true;
	output->path = path;
	if (lstat(path, &status))
		output->file = open_partial(output, 0666 & ~mask);
	else if (S_ISREG(status.st_mode))
		output->file = open_partial(output, status.st_mode & 0777);
	else
		output->file = fopen(path, "we");
	if (!output->file) {
		complain("cannot write %s: %s", path, strerror(errno));
		free(output->partial);
	}
	return output->file;
}

bool output_is_possible(const char *path)
{
	struct output output;
	struct stat status;

	/* Opening a pipe or a device has effects, and opening a link would empty its target. */
	if (!lstat(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
		return true;
	if (!output_open(&output, path))
		return false;
	output_discard(&output);
	return true;
}

void output_discard(struct output *output)
{
	if (output->path && output->file)
		fclose(output->file);
	if (output->partial)
		scratch_drop(output->partial, false);
	free(output->partial);
}

bool output_close(struct output *output)
{
	bool good = !fflush(output->file) && !ferror(output->file);

	if (good && output->path) {
		good = !fclose(output->file);
		output->file = NULL;
	}
	if (good && (!output->partial || !rename(output->partial, output->path))) {
		scratch_drop(output->partial, true);
		free(output->partial);
		return true;
	}
	complain("cannot write %s: %s", output->path ?: "the standard output", strerror(errno));
	output_discard(output);
	return false;
}

static const struct column *column_at(const struct table *table, size_t column)
{
	return table->columns->pdata[column];
}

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

static void write_text(FILE *out, const struct document *document)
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

/* Writes nothing for a cell that is no number. */
static void write_number(FILE *out, const struct cell *cell)
{
	if (cell->type == CELL_UNSIGNED)
		fprintf(out, "%" PRIu64, cell->count);
	else if (cell->type == CELL_SIGNED)
		fprintf(out, "%" PRId64, cell->number);
	else if (cell->type == CELL_REAL)
		fprintf(out, "%.15g", cell->real);
}

static void write_csv_cell(FILE *out, const struct cell *cell)
{
	const char *text = cell->text;

	fputc(',', out);
	write_number(out, cell);
	if (cell->type != CELL_TEXT)
		return;
	/* A spreadsheet would run these as formulas, even in quotes. */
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

/* One rectangle, with the columns of all the tables. */
static void write_csv(FILE *out, const struct document *document)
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

void json_put(struct json_object *object, const char *key, struct json_object *value)
{
	must(json_object_object_add(object, key, must(value)) ? NULL : object);
}

/* json-c cannot write a document in pieces. @text is printable(), so it has no control character. */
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

static void write_json(FILE *out, struct document *document)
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

bool output_document(const char *path, struct document *document, enum format format)
{
	struct output output;

	if (!output_open(&output, path))
		return false;
	if (format == FORMAT_JSON)
		write_json(output.file, document);
	else if (format == FORMAT_CSV)
		write_csv(output.file, document);
	else
		write_text(output.file, document);
	return output_close(&output);
}

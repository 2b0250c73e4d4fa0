// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"
#include "scratch.h"

/* A longer cell pushes the rest of its own row to the right, and not that of every row. */
#define COLUMN_WIDTH_MAX 48

static FILE *open_partial(struct output *output, mode_t mode)
{
	FILE *file = NULL;
	int fd;

	output->partial = format_text("%s.XXXXXX", output->path);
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
	return table->columns.items[column];
}

/* The heading is the row after the last. */
static char *text_at(const struct table *table, size_t row, size_t column)
{
	if (row == table->rows.count)
		return copy_text(column_title(column_at(table, column)));
	return cell_text(table_cell(table, row, column));
}

static void write_text_row(FILE *out, const struct table *table, size_t row, const size_t *widths)
{
	size_t owed = 0; /* spaces, which are not written at the end of a line */

	for (size_t i = 0; i < table->columns.count; i++) {
		bool left = (column_at(table, i)->style & STYLE_MASK) == STYLE_TEXT;
		size_t padding;
		char *text;

		if (!widths[i])
			continue;
		text = text_at(table, row, i);
		padding = widths[i] > text_width(text) ? widths[i] - text_width(text) : 0;
		owed += 2 + (left ? 0 : padding);
		if (*text) {
			fprintf(out, "%*s%s", (int)owed, "", text);
			owed = 0;
		}
		owed += left ? padding : 0;
		free(text);
	}
	fputc('\n', out);
}

static void write_text_table(FILE *out, const struct table *table)
{
	size_t *widths = zeroed(table->columns.count, sizeof(*widths));

	for (size_t i = 0; i < table->columns.count; i++) {
		if (!column_is_shown(table, i))
			continue;
		for (size_t row = 0; row <= table->rows.count; row++) {
			char *text = text_at(table, row, i);
			size_t width = text_width(text);

			if (width > widths[i] &&
			    (width <= COLUMN_WIDTH_MAX || row == table->rows.count))
				widths[i] = width;
			free(text);
		}
	}
	fprintf(out, "\n%s\n", table->title);
	write_text_row(out, table, table->rows.count, widths);
	for (size_t row = 0; row < table->rows.count; row++)
		write_text_row(out, table, row, widths);
	free(widths);
}

static void write_text(FILE *out, const struct document *document)
{
	fprintf(out, "%s\n", document->title);
	if (document->subtitle)
		fprintf(out, "%s\n", document->subtitle);
	for (size_t i = 0; i < document->notes.count; i++)
		fprintf(out, "Note: %s\n", (char *)document->notes.items[i]);
	for (size_t i = 0; i < document->tables.count; i++) {
		const struct table *table = document->tables.items[i];

		if (table->rows.count)
			write_text_table(out, table);
	}
}

static void write_csv_cell(FILE *out, const struct cell *cell)
{
	const char *text = cell->text;

	fputc(',', out);
	if (cell->type == CELL_UNSIGNED)
		fprintf(out, "%" PRIu64, cell->count);
	else if (cell->type == CELL_SIGNED)
		fprintf(out, "%" PRId64, cell->number);
	else if (cell->type == CELL_REAL)
		fprintf(out, "%.15g", cell->real);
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

static size_t place_of(const struct list *columns, const char *key)
{
	size_t at = 0;

	while (at < columns->count && strcmp(((struct column *)columns->items[at])->key, key) != 0)
		at++;
	return at;
}

/* One rectangle, with the columns of all the tables. */
static void write_csv(FILE *out, const struct document *document)
{
	struct list all = {};
	size_t *places;

	for (size_t i = 0; i < document->notes.count; i++)
		fprintf(stderr, "tallytrace: note: %s\n", (char *)document->notes.items[i]);
	fputs("table", out);
	for (size_t i = 0; i < document->tables.count; i++) {
		const struct table *table = document->tables.items[i];

		for (size_t column = 0; column < table->columns.count; column++) {
			if (place_of(&all, column_at(table, column)->key) < all.count)
				continue;
			list_add(&all, table->columns.items[column]);
			fprintf(out, ",%s", column_at(table, column)->key);
		}
	}
	fputc('\n', out);
	places = zeroed(all.count, sizeof(*places));
	for (size_t i = 0; i < document->tables.count; i++) {
		const struct table *table = document->tables.items[i];

		for (size_t at = 0; at < all.count; at++)
			places[at] = place_of(&table->columns,
					      ((struct column *)all.items[at])->key);
		for (size_t row = 0; row < table->rows.count; row++) {
			fputs(table->name, out);
			for (size_t at = 0; at < all.count; at++)
				write_csv_cell(out, table_cell(table, row, places[at]));
			fputc('\n', out);
		}
	}
	free(places);
	list_clear(&all, NULL);
}

void json_put(struct json_object *object, const char *key, struct json_object *value)
{
	must(json_object_object_add(object, key, must(value)) ? NULL : object);
}

static void json_append(struct json_object *array, struct json_object *value)
{
	must(json_object_array_add(array, must(value)) ? NULL : array);
}

static struct json_object *json_cell(const struct cell *cell)
{
	char digits[32];

	switch (cell->type) {
	case CELL_TEXT:
		return json_object_new_string(cell->text);
	case CELL_UNSIGNED:
		return json_object_new_uint64(cell->count);
	case CELL_SIGNED:
		return json_object_new_int64(cell->number);
	default:
		snprintf(digits, sizeof(digits), "%.15g", cell->real);
		return json_object_new_double_s(cell->real, digits);
	}
}

static struct json_object *json_row(const struct table *table, size_t row)
{
	struct json_object *object = must(json_object_new_object());

	for (size_t i = 0; i < table->columns.count; i++) {
		const struct cell *cell = table_cell(table, row, i);

		if (cell->type != CELL_NONE)
			json_put(object, column_at(table, i)->key, json_cell(cell));
	}
	return object;
}

static void write_json(FILE *out, const struct document *document)
{
	struct json_object *root = must(json_object_new_object());
	struct json_object *notes = must(json_object_new_array());

	json_put(root, "format", json_object_new_int(JSON_FORMAT));
	if (document->facts.rows.count)
		json_put(root, "about", json_row(&document->facts, 0));
	for (size_t i = 0; i < document->notes.count; i++)
		json_append(notes, json_object_new_string(document->notes.items[i]));
	json_put(root, "notes", notes);
	for (size_t i = 0; i < document->tables.count; i++) {
		const struct table *table = document->tables.items[i];
		struct json_object *rows = must(json_object_new_array());

		for (size_t row = 0; row < table->rows.count; row++)
			json_append(rows, json_row(table, row));
		json_put(root, table->name, rows);
	}
	fprintf(out, "%s\n",
		(char *)must((void *)json_object_to_json_string_ext(
			root, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
				      JSON_C_TO_STRING_NOSLASHESCAPE)));
	json_object_put(root);
}

bool output_document(const char *path, const struct document *document, enum format format)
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

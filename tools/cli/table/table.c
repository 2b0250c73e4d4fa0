// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "table/table.h"
#include "util/util.h"

#define ROWS_KEPT 1000
/* A longer cell pushes the rest of its own row to the right, and not that of every row. */
#define COLUMN_WIDTH_MAX 48
/* A counter's name has at most 255 bytes. */
#define KEY_SIZE 320

void table_title(struct table *table, char *title)
{
	free(table->title);
	table->title = printable(title);
	free(title);
}

static void destroy_row(void *item)
{
	struct row *row = item;

	if (!row)
		return;
	for (size_t i = 0; i < row->count; i++) {
		if (row->cells[i].type == CELL_TEXT)
			free(row->cells[i].text);
	}
	free(row->cells);
	free(row);
}

static void destroy_column(void *column)
{
	free(((struct column *)column)->key);
	free(column);
}

static void init_table(struct table *table)
{
	table->columns = g_ptr_array_new_with_free_func(destroy_column);
	table->rows = g_ptr_array_new_with_free_func(destroy_row);
}

void document_init(struct document *document)
{
	*document = (struct document){ .notes = g_ptr_array_new_with_free_func(free),
				       .tables = g_ptr_array_new_with_free_func(free) };
	init_table(&document->facts);
}

struct table *document_table(struct document *document, const char *name, char *title)
{
	struct table *table = g_malloc0(sizeof(*table));

	init_table(table);
	table->name = name;
	if (title)
		table_title(table, title);
	g_ptr_array_add(document->tables, table);
	return table;
}

void document_note(struct document *document, const char *note)
{
	g_ptr_array_add(document->notes, printable(note));
}

static void clear_table(struct table *table)
{
	g_ptr_array_unref(table->columns);
	g_ptr_array_unref(table->rows);
	destroy_row(table->open);
	free(table->context);
	free(table->title);
}

void document_clear(struct document *document)
{
	for (size_t i = 0; i < document->tables->len; i++)
		clear_table(document->tables->pdata[i]);
	clear_table(&document->facts);
	g_ptr_array_unref(document->tables);
	g_ptr_array_unref(document->notes);
	free(document->title);
	free(document->subtitle);
}

static struct cell *cell_to_set(const struct table *table, struct row *row, size_t column)
{
	size_t count = table->columns->len;

	if (row->count < count) {
		row->cells = g_renew(struct cell, row->cells, count);
		memset(row->cells + row->count, 0, (count - row->count) * sizeof(struct cell));
		row->count = count;
	}
	return &row->cells[column];
}

const struct cell *row_cell(const struct row *row, size_t column)
{
	static const struct cell none;

	return column < row->count ? &row->cells[column] : &none;
}

static void add_cell(struct cell *sum, const struct cell *cell)
{
	if (sum->type == CELL_NONE)
		*sum = *cell;
	else if (cell->type == CELL_REAL)
		sum->real += cell->real;
	else if (cell->type != CELL_NONE)
		sum->count += cell->count;
}

static void fold(struct table *table, const struct row *row)
{
	table->sum = table->sum ?: g_malloc0(sizeof(struct row));
	for (size_t i = 0; i < row->count; i++) {
		if (((struct column *)table->columns->pdata[i])->style & SUMS)
			add_cell(cell_to_set(table, table->sum, i), &row->cells[i]);
	}
	table->folded++;
	table->count--;
}

static void close_row(struct table *table)
{
	struct row *row = table->open;

	table->open = NULL;
	if (!row)
		return;
	if (table->fill && table->rows->len == ROWS_KEPT) {
		g_ptr_array_set_size(table->rows, 0);
		table->streams = true;
	}
	if (table->limit && table->count > table->limit) {
		fold(table, row);
	} else if (table->visit) {
		table->visit(table, row, table->visitor);
	} else if (!table->streams) {
		g_ptr_array_add(table->rows, row);
		return;
	}
	destroy_row(row);
}

static void run_filler(struct table *table)
{
	table->count = 0;
	table->fill(table, table->context);
	close_row(table);
}

void table_fill(struct table *table, table_filler *fill, const void *context, size_t size)
{
	table->fill = fill;
	table->context = g_memdup2(context, size);
	run_filler(table);
}

void table_walk(struct table *table, row_visitor *visit, void *context)
{
	close_row(table);
	for (size_t i = 0; i < table->rows->len; i++)
		visit(table, table->rows->pdata[i], context);
	if (!table->streams)
		return;
	table->visit = visit;
	table->visitor = context;
	run_filler(table);
	table->visit = NULL;
}

void table_row(struct table *table)
{
	close_row(table);
	table->open = g_malloc0(sizeof(struct row));
	table->count++;
}

static size_t find_column(struct table *table, const char *key, unsigned int style)
{
	size_t count = table->columns->len;
	struct column *column;

	for (size_t tried = 0; tried < count; tried++) {
		size_t at = (table->next + tried) % count;

		if (!strcmp(((struct column *)table->columns->pdata[at])->key, key))
			return at;
	}
	column = g_malloc0(sizeof(*column));
	*column = (struct column){ g_strdup(key), style };
	g_ptr_array_add(table->columns, column);
	return count;
}

void table_put(struct table *table, unsigned int style, struct cell cell, const char *key, ...)
{
	char name[KEY_SIZE];
	struct cell *place;
	va_list arguments;
	size_t column;

	va_start(arguments, key);
	vsnprintf(name, sizeof(name), key, arguments);
	va_end(arguments);
	column = find_column(table, name, style);
	table->next = column + 1;
	place = cell_to_set(table, table->open, column);
	if (place->type == CELL_TEXT)
		free(place->text);
	*place = cell;
	place->style = style;
}

void table_begin_limit(struct table *table, size_t limit)
{
	close_row(table);
	table->limit = limit ? table->count + limit : 0;
}

void table_end_limit(struct table *table)
{
	char name[48];

	close_row(table);
	table->limit = 0;
	if (!table->folded)
		return;
	table->open = table->sum;
	table->count++;
	snprintf(name, sizeof(name), "[%zu more]", table->folded);
	table_put(table, STYLE_TEXT, text_cell(name), "name");
	table->sum = NULL;
	table->folded = 0;
}

struct cell text_cell(const char *text)
{
	return (struct cell){ .type = CELL_TEXT, .text = printable(text) };
}

struct cell count_cell(uint64_t count)
{
	return (struct cell){ .type = CELL_UNSIGNED, .count = count };
}

struct cell number_cell(int64_t number)
{
	return (struct cell){ .type = CELL_SIGNED, .number = number };
}

struct cell real_cell(double real)
{
	return isfinite(real) ? (struct cell){ .type = CELL_REAL, .real = real } : NO_CELL;
}

struct cell percent_cell(double part, double whole)
{
	return whole != 0 ? real_cell(100 * part / whole) : NO_CELL;
}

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

	return dot ? dot + 1 : column->key;
}

static char *grouped(const char *sign, uint64_t count)
{
	char digits[24], text[32], *end = text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	*end = '\0';
	return g_strdup_printf("%s%s", sign, text);
}

static char *duration(const char *sign, double time)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	for (; time >= 999.5 && unit < G_N_ELEMENTS(units) - 1; unit++)
		time /= 1000;
	return g_strdup_printf("%s%.*f %s", sign,
			       !unit || time >= 99.95 ? 0 :
			       time >= 9.995	      ? 1 :
							2,
			       time, units[unit]);
}

char *cell_text(const struct cell *cell)
{
	double value = cell->type == CELL_REAL ? cell->real : (double)cell->count;
	const char *sign;

	if (cell->type == CELL_NONE || cell->type == CELL_TEXT)
		return g_strdup(cell->type == CELL_TEXT ? cell->text : "");
	if (cell->type == CELL_SIGNED)
		return g_strdup_printf("%" PRId64, cell->number);
	sign = value < 0 ? "-" : value > 0 && (cell->style & SIGNED) ? "+" : "";
	value = fabs(value);
	switch (cell->style & STYLE_MASK) {
	case STYLE_ID:
		return g_strdup_printf("%" PRIu64, cell->count);
	case STYLE_TIME:
		return duration(sign, value);
	case STYLE_INSTANT:
		return g_strdup_printf("%.6f s", value / 1e9);
	case STYLE_PERCENT:
		return g_strdup_printf("%s%.1f%%", sign, value);
	case STYLE_RATIO:
		return g_strdup_printf("%s%.2f", sign, value);
	default:
		if (cell->type == CELL_UNSIGNED)
			return grouped(sign, cell->count);
		return value < 1e19 ? grouped(sign, (uint64_t)(value + 0.5)) :
				      g_strdup_printf("%s%.3g", sign, value);
	}
}

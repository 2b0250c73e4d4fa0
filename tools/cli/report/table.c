// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "table.h"

struct table *document_table(struct document *document, const char *name, char *title)
{
	struct table *table = zeroed(1, sizeof(*table));

	table->name = name;
	table->title = printable(title);
	free(title);
	list_add(&document->tables, table);
	return table;
}

void document_note(struct document *document, const char *note)
{
	list_add(&document->notes, printable(note));
}

static void destroy_row(void *item)
{
	struct row *row = item;

	for (size_t i = 0; i < row->count; i++) {
		if (row->cells[i].type == CELL_TEXT)
			free(row->cells[i].text);
	}
	free(row->cells);
	free(row);
}

static void clear_table(struct table *table)
{
	for (size_t i = 0; i < table->columns.count; i++)
		free(((struct column *)table->columns.items[i])->key);
	list_clear(&table->columns, free);
	list_clear(&table->rows, destroy_row);
	free(table->title);
}

void document_clear(struct document *document)
{
	for (size_t i = 0; i < document->tables.count; i++)
		clear_table(document->tables.items[i]);
	clear_table(&document->facts);
	list_clear(&document->tables, free);
	list_clear(&document->notes, free);
	free(document->title);
	free(document->subtitle);
}

void table_row(struct table *table)
{
	list_add(&table->rows, zeroed(1, sizeof(struct row)));
}

/* Takes @key. */
static size_t find_column(struct table *table, char *key, unsigned int style)
{
	size_t count = table->columns.count;
	struct column *column;

	for (size_t tried = 0; tried < count; tried++) {
		size_t at = (table->next + tried) % count;

		if (!strcmp(((struct column *)table->columns.items[at])->key, key)) {
			free(key);
			return at;
		}
	}
	column = zeroed(1, sizeof(*column));
	*column = (struct column){ key, style };
	list_add(&table->columns, column);
	return count;
}

static struct cell *last_row_cell(struct table *table, size_t column)
{
	struct row *row = table->rows.items[table->rows.count - 1];
	size_t count = table->columns.count;

	if (row->count < count) {
		row->cells = must(reallocarray(row->cells, count, sizeof(struct cell)));
		memset(row->cells + row->count, 0, (count - row->count) * sizeof(struct cell));
		row->count = count;
	}
	return &row->cells[column];
}

void table_put(struct table *table, unsigned int style, struct cell cell, const char *key, ...)
{
	struct cell *place;
	va_list arguments;
	size_t column;

	va_start(arguments, key);
	column = find_column(table, format_list(key, arguments), style);
	va_end(arguments);
	table->next = column + 1;
	place = last_row_cell(table, column);
	if (place->type == CELL_TEXT)
		free(place->text);
	*place = cell;
	place->style = style;
}

const struct cell *table_cell(const struct table *table, size_t row, size_t column)
{
	static const struct cell none;
	const struct row *found = table->rows.items[row];

	return column < found->count ? &found->cells[column] : &none;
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

void table_limit(struct table *table, size_t first, size_t limit)
{
	size_t kept = first + limit, end = table->rows.count;
	char name[48];

	if (!limit || limit >= end - first)
		return;
	table_row(table);
	snprintf(name, sizeof(name), "[%zu more]", end - kept);
	table_put(table, STYLE_TEXT, text_cell(name), "name");
	for (size_t row = kept; row < end; row++) {
		for (size_t i = 0; i < table->columns.count; i++) {
			if (((struct column *)table->columns.items[i])->style & SUMS)
				add_cell(last_row_cell(table, i), table_cell(table, row, i));
		}
		destroy_row(table->rows.items[row]);
	}
	table->rows.items[kept] = table->rows.items[end];
	table->rows.count = kept + 1;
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

bool column_is_shown(const struct table *table, size_t column)
{
	if (((struct column *)table->columns.items[column])->style & DETAIL)
		return false;
	for (size_t row = 0; row < table->rows.count; row++) {
		if (table_cell(table, row, column)->type != CELL_NONE)
			return true;
	}
	return false;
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
	return format_text("%s%s", sign, text);
}

static char *duration(const char *sign, double time)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	for (; time >= 999.5 && unit < COUNT_OF(units) - 1; unit++)
		time /= 1000;
	return format_text("%s%.*f %s", sign,
			   !unit || time >= 99.95 ? 0 :
			   time >= 9.995	  ? 1 :
						    2,
			   time, units[unit]);
}

char *cell_text(const struct cell *cell)
{
	double value = cell->type == CELL_REAL ? cell->real : (double)cell->count;
	const char *sign;

	if (cell->type == CELL_NONE || cell->type == CELL_TEXT)
		return copy_text(cell->type == CELL_TEXT ? cell->text : "");
	if (cell->type == CELL_SIGNED)
		return format_text("%" PRId64, cell->number);
	sign = value < 0 ? "-" : value > 0 && (cell->style & SIGNED) ? "+" : "";
	value = fabs(value);
	switch (cell->style & STYLE_MASK) {
	case STYLE_ID:
		return format_text("%" PRIu64, cell->count);
	case STYLE_TIME:
		return duration(sign, value);
	case STYLE_INSTANT:
		return format_text("%.6f s", value / 1e9);
	case STYLE_PERCENT:
		return format_text("%s%.1f%%", sign, value);
	case STYLE_RATIO:
		return format_text("%s%.2f", sign, value);
	default:
		if (cell->type == CELL_UNSIGNED)
			return grouped(sign, cell->count);
		return value < 1e19 ? grouped(sign, (uint64_t)(value + 0.5)) :
				      format_text("%s%.3g", sign, value);
	}
}

// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "table/chart.h"
#include "table/flame.h"
#include "table/table.h"
#include "table/timeline.h"
#include "util/text.h"

#define ROWS_KEPT 1000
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
				       .charts = g_ptr_array_new_with_free_func(chart_destroy),
				       .flames = g_ptr_array_new_with_free_func(flame_destroy),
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

bool document_streams(const struct document *document)
{
	for (size_t i = 0; i < document->tables->len; i++) {
		if (((const struct table *)document->tables->pdata[i])->streams)
			return true;
	}
	return false;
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
	g_ptr_array_unref(document->charts);
	g_ptr_array_unref(document->flames);
	timeline_destroy(document->timeline);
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

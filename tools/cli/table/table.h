/* SPDX-License-Identifier: MIT */
/*
 * A document is all that a command has to say: a title, notes and tables. It knows neither where
 * its figures came from nor the format that they will be written in.
 */
#ifndef TALLYTRACE_TABLE_TABLE_H
#define TALLYTRACE_TABLE_TABLE_H

#include <stdbool.h>
#include <stddef.h>

#include <glib.h>

#include "table/cell.h"

struct column {
	char *key; /* for people, only what follows its first dot is shown */
	unsigned int style;
};

struct row {
	struct cell *cells;
	size_t count;
};

struct table;

/* Adds all of a table's rows, and the same ones each time that it is called. */
typedef void table_filler(struct table *table, void *context);
/* The row is valid only during the call. */
typedef void row_visitor(const struct table *table, const struct row *row, void *context);

struct table {
	const char *name;
	char *title;
	GPtrArray *columns;
	size_t count; /* of its rows */

	/* The rest is private to table.c. */
	GPtrArray *rows;
	struct row *open; /* the one that takes cells */
	size_t next; /* the column that the next cell is likely to be in */
	table_filler *fill;
	void *context;
	bool streams; /* its rows are too many to keep, so each walk fills it again */
	row_visitor *visit; /* while it is being filled for a walk */
	void *visitor;
	size_t limit; /* the count at which rows begin to be added up; or 0 */
	size_t folded; /* how many rows have been added up into @sum */
	struct row *sum;
};

struct document {
	char *title;
	char *subtitle; /* or NULL */
	struct table facts; /* one row */
	GPtrArray *notes; /* printable() */
	GPtrArray *tables;
	/* Only the HTML page shows these three. */
	GPtrArray *charts; /* of struct chart */
	GPtrArray *flames; /* of struct flame */
	struct timeline *timeline; /* or NULL */
};

void document_init(struct document *document);
/*
 * Adds a table, and takes @title. That may be NULL if table_title() follows. Tables without rows
 * are shown only in JSON.
 */
struct table *document_table(struct document *document, const char *name, char *title);
void document_note(struct document *document, const char *note);
/* Tells whether writing the document will run the filler of some table again. */
bool document_streams(const struct document *document);
void document_clear(struct document *document);

/* Takes @title. */
void table_title(struct table *table, char *title);
/*
 * Runs @fill, and keeps the rows if they are few. Otherwise it runs again for each walk, so that only
 * one row is in memory at a time. The table keeps a copy of the @size bytes at @context for that.
 */
void table_fill(struct table *table, table_filler *fill, const void *context, size_t size);
void table_walk(struct table *table, row_visitor *visit, void *context);

void table_row(struct table *table);
/* Sets a cell of the last row. A column is made at the first use of its key. */
void table_put(struct table *table, unsigned int style, struct cell cell, const char *key, ...)
	G_GNUC_PRINTF(4, 5);
/* Of the rows between these two calls, keeps @limit (0: all), and adds the others up into one. */
void table_begin_limit(struct table *table, size_t limit);
void table_end_limit(struct table *table);
const struct cell *row_cell(const struct row *row, size_t column);

static inline const struct column *column_at(const struct table *table, size_t column)
{
	return table->columns->pdata[column];
}

#endif

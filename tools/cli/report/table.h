/* SPDX-License-Identifier: MIT */
/* What a command has to say, apart from the form that it is written in. */
#ifndef TALLYTRACE_REPORT_TABLE_H
#define TALLYTRACE_REPORT_TABLE_H

#include "base.h"

enum cell_style {
	STYLE_TEXT,
	STYLE_ID, /* a number that is a name, and gets no separators */
	STYLE_COUNT,
	STYLE_TIME, /* nanoseconds */
	STYLE_INSTANT, /* nanoseconds since some start */
	STYLE_PERCENT,
	STYLE_RATIO,
};

/* These are added to a style. */
enum column_flags {
	STYLE_MASK = 0xf,
	DETAIL = 0x10, /* only in JSON and CSV */
	SUMS = 0x20, /* rows that are left out are added up */
	SIGNED = 0x40, /* shown with a + or a - */
};

struct cell {
	enum {
		CELL_NONE,
		CELL_TEXT,
		CELL_UNSIGNED,
		CELL_SIGNED,
		CELL_REAL
	} type;
	unsigned int style; /* set by table_put() */
	union {
		char *text; /* printable() */
		uint64_t count;
		int64_t number;
		double real;
	};
};

struct column {
	char *key; /* for people, only what follows its first dot is shown */
	unsigned int style;
};

struct row {
	struct cell *cells;
	size_t count;
};

struct table {
	const char *name;
	char *title;
	struct list columns, rows;
	size_t next; /* the column that the next cell is likely to be in */
};

struct document {
	char *title;
	char *subtitle; /* or NULL */
	struct table facts; /* one row */
	struct list notes; /* printable() */
	struct list tables;
};

/* Takes @title. Tables without rows are shown only in JSON. */
struct table *document_table(struct document *document, const char *name, char *title);
void document_note(struct document *document, const char *note);
void document_clear(struct document *document);

void table_row(struct table *table);
/* Sets a cell of the last row. A column is made at the first use of its key. */
void table_put(struct table *table, unsigned int style, struct cell cell, const char *key, ...)
	PRINTS(4);
/* Of the rows from @first on, keeps @limit (0: all), and adds the others up into one. */
void table_limit(struct table *table, size_t first, size_t limit);
const struct cell *table_cell(const struct table *table, size_t row, size_t column);

#define NO_CELL ((struct cell){})

struct cell text_cell(const char *text);
struct cell count_cell(uint64_t count);
struct cell number_cell(int64_t number);
/* These two are empty if the value is not finite. */
struct cell real_cell(double real);
struct cell percent_cell(double part, double whole);

/* For people: it is no detail, and not empty. */
bool column_is_shown(const struct table *table, size_t column);
const char *column_title(const struct column *column);
/* As people read it, with units and separators. */
char *cell_text(const struct cell *cell);

#endif

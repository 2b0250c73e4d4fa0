/* SPDX-License-Identifier: MIT */
/* A cell is one value in a table, with the style in which people read it. */
#ifndef TALLYTRACE_TABLE_CELL_H
#define TALLYTRACE_TABLE_CELL_H

#include <stdint.h>

enum cell_style {
	STYLE_TEXT,
	STYLE_ID, /* a number that is a name, and gets no separators */
	STYLE_COUNT,
	STYLE_TIME, /* nanoseconds */
	STYLE_INSTANT, /* nanoseconds since some start */
	STYLE_PERCENT,
	STYLE_RATIO,
};

/* These flags are added to a style. */
enum column_flags {
	STYLE_MASK = 0xf,
	DETAIL = 0x10, /* only in JSON and CSV */
	SUMS = 0x20, /* rows that are left out are added up */
	SIGNED = 0x40, /* shown with a + or a - */
	WHOLE_KEY = 0x80, /* its title for people is all of its key */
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

#define NO_CELL ((struct cell){})

struct cell text_cell(const char *text);
struct cell count_cell(uint64_t count);
struct cell number_cell(int64_t number);
/* These two are empty if the value is not finite. */
struct cell real_cell(double real);
struct cell percent_cell(double part, double whole);

/* Returns the cell as people read it, with units and separators, to be freed. */
char *cell_text(const struct cell *cell);
/* Does the same for a time in nanoseconds. */
char *time_text(uint64_t time);

#endif

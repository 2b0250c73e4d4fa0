/* SPDX-License-Identifier: MIT */
/* Draws a table on the whole terminal, and reads keys. */
#ifndef TALLYTRACE_LIVE_SCREEN_H
#define TALLYTRACE_LIVE_SCREEN_H

#include <stdbool.h>
#include <stddef.h>

#include "table/table.h"

/* A key is one of these, or else its character. */
enum {
	PRESSED_NOTHING = -1,
	PRESSED_UP = 256,
	PRESSED_DOWN,
	PRESSED_LEFT,
	PRESSED_RIGHT,
	PRESSED_PAGE_UP,
	PRESSED_PAGE_DOWN,
	PRESSED_HOME,
	PRESSED_END,
	PRESSED_ENTER,
	PRESSED_BACK,
	PRESSED_OTHER, /* also a resize */
};

/* All texts are printable(). */
struct picture {
	const char *note; /* or NULL */
	const char *keys;
	struct table *table; /* its first column has the names */
	size_t selected; /* a row */
	const char *sort; /* a column's key */
};

/* Returns false, with nothing changed, unless input and output are a terminal that can be drawn on. */
bool screen_open(void);
void screen_close(void);
/* Does not wait. */
int screen_key(void);
/* Returns how many of a table's rows fit. */
size_t screen_rows(void);
/* Scrolls so that the selected row and the column that sorts are in sight. */
void screen_draw(const struct picture *picture);

#endif

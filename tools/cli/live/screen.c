// SPDX-License-Identifier: MIT
#include <langinfo.h>
#include <locale.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <curses.h>
#include <glib.h>

#include "live/screen.h"
#include "render/layout.h"
#include "util/text.h"

enum {
	LINE_TITLE,
	LINE_NOTE,
	LINE_HEADING,
	LINE_ROWS
};

#define GAP	   1
#define NAME_LEAST 20
#define CUT_MARK   "..."
#define ESCAPE	   0x1b
#define DELETE	   0x7f
#define ESCAPE_MS  100

struct drawing {
	const struct picture *picture;
	size_t *widths; /* of each column; 0 if it is not drawn */
	size_t row;
};

/* A process has one terminal. */
static SCREEN *terminal;
static bool shows_utf8;
static size_t first_row;

bool screen_open(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return false;
	setlocale(LC_CTYPE, "");
	shows_utf8 = !strcmp(nl_langinfo(CODESET), "UTF-8");
	terminal = newterm(NULL, stdout, stdin);
	if (terminal && !tigetstr("cup"))
		screen_close();
	if (!terminal)
		return false;
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_MS);
	return true;
}

void screen_close(void)
{
	endwin();
	g_clear_pointer(&terminal, delscreen);
}

int screen_key(void)
{
	static const int meanings[][2] = {
		{ ERR, PRESSED_NOTHING },	  { KEY_UP, PRESSED_UP },
		{ KEY_DOWN, PRESSED_DOWN },	  { KEY_LEFT, PRESSED_LEFT },
		{ KEY_RIGHT, PRESSED_RIGHT },	  { KEY_PPAGE, PRESSED_PAGE_UP },
		{ KEY_NPAGE, PRESSED_PAGE_DOWN }, { KEY_HOME, PRESSED_HOME },
		{ KEY_END, PRESSED_END },	  { KEY_ENTER, PRESSED_ENTER },
		{ '\n', PRESSED_ENTER },	  { KEY_BACKSPACE, PRESSED_BACK },
		{ '\b', PRESSED_BACK },		  { DELETE, PRESSED_BACK },
		{ ESCAPE, PRESSED_BACK },
	};
	int key = getch();

	for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
		if (meanings[i][0] == key)
			return meanings[i][1];
	}
	return key < DELETE ? key : PRESSED_OTHER;
}

size_t screen_rows(void)
{
	return (size_t)MAX(LINES - LINE_ROWS - 1, 1);
}

/* Takes @text, and returns it in a form that this terminal shows. */
static char *for_terminal(char *text)
{
	GString *ascii;

	if (shows_utf8 || g_str_is_ascii(text))
		return text;
	ascii = g_string_new(NULL);
	for (const char *at = text; *at; at++)
		g_string_append_printf(ascii, *at & 0x80 ? "\\x%02x" : "%c", (uint8_t)*at);
	free(text);
	return g_string_free(ascii, false);
}

static size_t width_at(const char *text)
{
	char one[8] = "";

	memcpy(one, text, g_utf8_next_char(text) - text);
	return text_width(one);
}

/* Draws what fits of @text. curses would go on with the rest in the next line. */
static void put(int line, size_t at, const char *text)
{
	const char *end = text;

	for (size_t used = at; *end && used + width_at(end) <= (size_t)COLS;
	     end = g_utf8_next_char(end))
		used += width_at(end);
	if (end > text)
		mvaddnstr(line, (int)at, text, (int)(end - text));
}

static void put_line(int line, const char *text)
{
	char *shown = for_terminal(g_strdup(text ?: ""));

	put(line, 0, shown);
	free(shown);
}

/* A name that is too long loses its start, since paths differ at their ends. */
static void put_name(int line, const char *name, size_t width)
{
	size_t left = text_width(name), at = 0;

	if (left > width) {
		put(line, 0, CUT_MARK);
		at = strlen(CUT_MARK);
		for (; *name && at + left > width; name = g_utf8_next_char(name))
			left -= width_at(name);
	}
	put(line, at, name);
}

/* @row is NULL for the heading. */
static void draw_cells(const struct drawing *drawing, const struct row *row, int line)
{
	const struct table *table = drawing->picture->table;
	size_t end = 0;

	for (size_t i = 0; i < table->columns->len; i++) {
		const struct column *column = column_at(table, i);
		char *text;

		if (!drawing->widths[i])
			continue;
		if (row)
			text = for_terminal(cell_text(row_cell(row, i)));
		else
			text = g_strconcat(strcmp(column->key, drawing->picture->sort) ? "" : ">",
					   column_title(column), NULL);
		end += drawing->widths[i] + (i ? GAP : 0);
		if (i)
			put(line, end - MIN(text_width(text), end), text);
		else
			put_name(line, text, end);
		free(text);
	}
}

static void draw_row(const struct table *table G_GNUC_UNUSED, const struct row *row, void *context)
{
	struct drawing *drawing = context;
	size_t at = drawing->row++;
	int line = LINE_ROWS + (int)(at - first_row);

	if (at < first_row || at >= first_row + screen_rows())
		return;
	draw_cells(drawing, row, line);
	if (at == drawing->picture->selected)
		mvchgat(line, 0, -1, A_REVERSE, 0, NULL);
}

static size_t width_of(const size_t *widths, size_t last)
{
	size_t sum = 0;

	for (size_t i = 1; i <= last; i++)
		sum += widths[i] ? GAP + widths[i] : 0;
	return sum;
}

/* Leaves out whole columns, since a number that is cut off would pass for a smaller one. */
static size_t *fit_columns(const struct picture *picture)
{
	const struct table *table = picture->table;
	size_t *widths = table_widths(picture->table), count = table->columns->len, sort = 0;
	size_t room = (size_t)COLS - MIN(NAME_LEAST, (size_t)COLS / 2);

	for (size_t i = 1; i < count; i++) {
		if (strcmp(column_at(table, i)->key, picture->sort) != 0 || !widths[i])
			continue;
		widths[i] = MAX(widths[i], 1 + strlen(column_title(column_at(table, i))));
		sort = i;
	}
	for (size_t i = 1; i < sort && width_of(widths, sort) > room; i++)
		widths[i] = 0;
	for (size_t i = count - 1; i && width_of(widths, i) > room; i--)
		widths[i] = 0;
	widths[0] = (size_t)COLS - width_of(widths, count - 1);
	return widths;
}

void screen_draw(const struct picture *picture)
{
	struct drawing drawing = { .picture = picture };
	size_t rows = screen_rows(), count = picture->table->count;

	first_row = MIN(first_row, MIN(picture->selected, count - MIN(rows, count)));
	if (picture->selected >= first_row + rows)
		first_row = picture->selected - rows + 1;
	erase();
	put_line(LINE_TITLE, picture->table->title);
	put_line(LINE_NOTE, picture->note);
	if (count) {
		drawing.widths = fit_columns(picture);
		draw_cells(&drawing, NULL, LINE_HEADING);
		mvchgat(LINE_HEADING, 0, -1, A_BOLD, 0, NULL);
		table_walk(picture->table, draw_row, &drawing);
		free(drawing.widths);
	}
	if (screen_rows() + LINE_ROWS < (size_t)LINES)
		put_line(LINES - 1, picture->keys);
	refresh();
}

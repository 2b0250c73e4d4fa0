/* SPDX-License-Identifier: MIT */
/* A view is one table of tallytrace top: its grouping, its order, and the row that is selected. */
#ifndef TALLYTRACE_LIVE_VIEW_H
#define TALLYTRACE_LIVE_VIEW_H

#include <stdbool.h>
#include <stddef.h>

#include <glib.h>
#include <tallytrace.h>

#include "live/listing.h"
#include "live/request.h"
#include "table/table.h"

struct view {
	const struct request *request;
	struct view *parent; /* the one whose row this was opened from, or NULL */
	unsigned int by;
	struct within within;
	char *place; /* such as " of /web", or "" */
	char *sort; /* a column's key */
	struct listing *listing; /* of the last interval; its @elapsed is 0 until there is one */
	GPtrArray *rows; /* the listing's, in order */
	size_t selected;
	bool follows_selected; /* the user chose that row, so it stays selected as it moves */
};

/* Sorts by the column @sort if it has that; it may be NULL. */
struct view *view_create(const struct request *request, unsigned int by, const char *sort);
/* Returns a view of the selected row's threads, or of a thread's calls; or NULL if it has none. */
struct view *view_open_selected(struct view *view);
/* Returns a view with another grouping, which keeps to the row that @view is of if it can. */
struct view *view_regroup(const struct view *view, unsigned int by);
/* Leaves its parent. */
void view_destroy(struct view *view);

/* Shows the interval that @sums hold, or with NULL nothing. Returns false if the library fails. */
bool view_update(struct view *view, const struct tallytrace_sums *sums);
void view_move_selection(struct view *view, long rows);
/* Sorts by the next column in sight, to the right for 1 and to the left for -1. */
void view_move_sort(struct view *view, int step);
/* Adds the view's notes and its table, in which named rows after @limit are added up. */
struct table *view_show(const struct view *view, struct document *document, size_t limit);

#endif

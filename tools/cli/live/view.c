// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "live/columns.h"
#include "live/shortfall.h"
#include "live/view.h"
#include "render/layout.h"

/* Only these groupings divide up what the threads of a row have counted. */
#define BY_WITHIN \
	(TALLYTRACE_BY_THREAD | TALLYTRACE_BY_PROCESS | TALLYTRACE_BY_SYSCALL | TALLYTRACE_BY_SPAN)

static struct columns columns_of(const struct view *view)
{
	return (struct columns){ .listing = view->listing,
				 .metrics = &view->request->metrics,
				 .rates = true,
				 .for_people = true };
}

static struct listed *selected_row(const struct view *view)
{
	return view->rows && view->selected < view->rows->len ? view->rows->pdata[view->selected] :
								NULL;
}

/* The rows that were in order before must still exist. */
static void rank(struct view *view)
{
	const struct listed *chosen = view->follows_selected ? selected_row(view) : NULL;
	const struct columns columns = columns_of(view);
	GPtrArray *rows = columns_rank(&columns, view->sort);

	for (size_t i = 0; chosen && i < rows->len; i++) {
		if (listed_is_same(chosen, rows->pdata[i]))
			view->selected = i;
	}
	view->selected = MIN(view->selected, rows->len ? rows->len - 1 : 0);
	g_clear_pointer(&view->rows, g_ptr_array_unref);
	view->rows = rows;
}

bool view_update(struct view *view, const struct tallytrace_sums *sums)
{
	struct listing *old = view->listing;
	bool good;

	view->listing = listing_create(view->by, view->request->metrics.count);
	view->listing->is_narrow = request_is_narrow(view->request);
	view->listing->within = view->within;
	good = !sums || listing_add(view->listing, sums);
	if (old)
		rank(view);
	listing_destroy(old);
	return good;
}

struct view *view_create(const struct request *request, unsigned int by, const char *sort)
{
	struct view *view = g_new0(struct view, 1);
	struct columns columns;

	*view = (struct view){
		.request = request, .by = by, .place = g_strdup(""), .rows = g_ptr_array_new()
	};
	view_update(view, NULL);
	columns = columns_of(view);
	view->sort = columns_find(&columns, sort) ?: columns_find(&columns, NULL);
	return view;
}

static void put_within(struct view *view, struct view *parent, struct within within, char *place)
{
	view->parent = parent;
	view->within = within;
	free(view->place);
	view->place = place;
}

struct view *view_open_selected(struct view *view)
{
	const struct listed *row = selected_row(view);
	struct view *inner;

	if (!row || row->is_rest || (view->by & BY_INSTANCES))
		return NULL;
	inner = view_create(view->request,
			    view->by == TALLYTRACE_BY_THREAD ? TALLYTRACE_BY_SYSCALL :
							       TALLYTRACE_BY_THREAD,
			    view->sort);
	put_within(inner, view, (struct within){ view->by, row->id },
		   row->pid ? g_strdup_printf(" of %s (%" PRIu64 ")", row->name,
					      row->tid ?: row->pid) :
			      g_strdup_printf(" of %s", row->name));
	return inner;
}

struct view *view_regroup(const struct view *view, unsigned int by)
{
	struct view *other = view_create(view->request, by, view->sort);

	if ((by & BY_WITHIN) && by != view->within.by)
		put_within(other, view->parent, view->within, g_strdup(view->place));
	return other;
}

void view_destroy(struct view *view)
{
	g_ptr_array_unref(view->rows);
	listing_destroy(view->listing);
	free(view->sort);
	free(view->place);
	free(view);
}

void view_move_selection(struct view *view, long rows)
{
	long last = MAX((long)view->rows->len - 1, 0);

	view->selected = (size_t)CLAMP((long)view->selected + rows, 0, last);
	view->follows_selected = true;
}

struct table *view_show(const struct view *view, struct document *document, size_t limit)
{
	const struct listing *listing = view->listing;
	const struct columns columns = columns_of(view);
	struct table *table = document_table(document, listing->grouping->table, NULL);
	char *span = listing->elapsed ?
			     g_strdup_printf("over %.2f s", (double)listing->elapsed / 1e9) :
			     g_strdup("counting");

	table_title(table, g_strdup_printf("%s%s, by %s, %s", listing->grouping->title, view->place,
					   view->sort, span));
	free(span);
	shortfall_note(document, listing, columns.metrics);
	columns_fill(&columns, table, view->rows, view->sort, limit);
	return table;
}

void view_move_sort(struct view *view, int step)
{
	struct document document;
	struct table *table;
	size_t *widths, at = 0, count;

	document_init(&document);
	table = view_show(view, &document, 0);
	widths = table_widths(table);
	count = table->columns->len;
	while (at < count && strcmp(column_at(table, at)->key, view->sort) != 0)
		at++;
	/* A step to the left of the first column wraps around, and so ends the loop too. */
	for (at += step; at < count; at += step) {
		if (!widths[at] || (column_at(table, at)->style & STYLE_MASK) == STYLE_TEXT)
			continue;
		free(view->sort);
		view->sort = g_strdup(column_at(table, at)->key);
		rank(view);
		break;
	}
	free(widths);
	document_clear(&document);
}

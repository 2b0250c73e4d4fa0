// SPDX-License-Identifier: MIT
/* The table of how often each event occurred, so that nothing that was recorded goes unseen. */
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "passes/costs.h"
#include "util/message.h"
#include "util/order.h"

struct tally {
	const char *name;
	const char *function; /* that a probe is at the start of; or NULL */
	bool occurred; /* whatever the narrowing */
	bool is_used; /* some other table is made from it */
	uint64_t count;
};

struct tallies {
	const struct analysis *analysis;
	GHashTable *by_name; /* it owns them, and their names */
	GPtrArray *by_type; /* by the number of the event's type */
};

/* System calls have a table of their own, and there are hundreds of them. */
static bool is_listed(const struct event_type *type)
{
	return type->kind != EVENT_CALL_ENTRY && type->kind != EVENT_CALL_EXIT;
}

static struct tally *tally_of(struct tallies *tallies, const struct event_type *type)
{
	struct probe_event probe;
	bool is_probe = side_files_probe(&tallies->analysis->side, type->name, &probe);
	const char *name = is_probe && probe.role == ROLE_HIT ? probe.function : type->name;
	struct tally *tally = g_hash_table_lookup(tallies->by_name, name);

	if (tally)
		return tally;
	tally = g_new0(struct tally, 1);
	tally->name = g_strdup(name);
	tally->function = is_probe && probe.role != ROLE_EXIT ? probe.function : NULL;
	tally->is_used = type->kind != EVENT_OTHER;
	g_hash_table_insert(tallies->by_name, (void *)tally->name, tally);
	return tally;
}

static void *create(struct analysis *analysis)
{
	const GPtrArray *types = reader_types(analysis->reader);
	struct tallies *tallies = g_new0(struct tallies, 1);

	tallies->analysis = analysis;
	tallies->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, free, free);
	tallies->by_type = g_ptr_array_new();
	for (size_t i = 0; i < types->len; i++)
		g_ptr_array_add(tallies->by_type, is_listed(types->pdata[i]) ?
							  tally_of(tallies, types->pdata[i]) :
							  NULL);
	return tallies;
}

static void count_event(void *state, const struct event *event)
{
	const struct tallies *tallies = state;
	struct tally *tally = event->type ? tallies->by_type->pdata[event->type->number] : NULL;

	if (!tally)
		return;
	tally->count += tallies->analysis->chosen;
	tally->occurred = true;
}

static void note_silent_probes(void *state)
{
	const struct tallies *tallies = state;

	for (size_t i = 0; i < tallies->by_type->len; i++) {
		const struct tally *tally = tallies->by_type->pdata[i];

		if (tally && tally->function && !tally->occurred)
			add_note(
				tallies->analysis->notes,
				"The probe on %s was never hit: the recorded threads did not call it, or called only copies that the compiler has inlined.",
				tally->function);
	}
}

static void destroy(void *state)
{
	struct tallies *tallies = state;

	g_ptr_array_unref(tallies->by_type);
	g_hash_table_unref(tallies->by_name);
	free(tallies);
}

/* Those that the user added come first, even with a count of 0, since they show nowhere else. */
static int compare_tallies(const void *a, const void *b)
{
	const struct tally *first = a, *second = b;

	return order(first->is_used, second->is_used)	  ?:
		       order(second->count, first->count) ?:
							    strcmp(first->name, second->name);
}

static void fill_events(struct table *table, const struct table_request *request)
{
	const struct tallies *tallies = request->state;
	GList *all = g_list_sort(g_hash_table_get_values(tallies->by_name), compare_tallies);

	table_title(table,
		    g_strdup("Events other than system calls (first those in no other table)"));
	table_begin_limit(table, request->limit);
	for (const GList *at = all; at; at = at->next) {
		const struct tally *tally = at->data;

		if (!tally->count && tally->is_used)
			continue;
		start_row(table, tally->name, "event");
		table_put(table, STYLE_COUNT | SUMS, count_cell(tally->count), "count");
	}
	table_end_limit(table);
	g_list_free(all);
}

static const struct pass_table tables[] = {
	{ "events", fill_events, "events but system calls" },
	{},
};

const struct pass events_pass = {
	.create = create,
	.on_event = count_event,
	.finish = note_silent_probes,
	.destroy = destroy,
	.tables = tables,
};

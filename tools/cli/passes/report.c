// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "passes/about.h"
#include "passes/baseline.h"
#include "passes/report.h"
#include "passes/symbols.h"

/* A set of tables is a uint32_t. */
#define TABLES_MAX 32

/* Returns NULL after the last pass. A report has the passes' tables in this order. */
static const struct pass *pass_at(size_t index)
{
	const struct pass *const passes[] = {
		/* clang-format off */
		PASS(summary_pass),
		PASS(tracer_pass),
		PASS(cpus_pass),
		PASS(threads_pass),
		PASS(processes_pass),
		PASS(cgroups_pass),
		PASS(groups_pass),
		PASS(symbols_pass),
		PASS(profile_pass),
		PASS(profile_tables_pass),
		PASS(worst_pass),
		PASS(waits_pass),
		PASS(histogram_pass),
		PASS(events_pass),
		/* clang-format on */
		NULL,
	};

	return passes[index];
}

/* Counts through the tables of all passes, and returns NULL after the last. */
static const struct pass_table *table_at(size_t index, const struct pass **pass)
{
	for (size_t i = 0; (*pass = pass_at(i)); i++) {
		for (const struct pass_table *table = (*pass)->tables; table && table->name;
		     table++) {
			if (!index--)
				return table;
		}
	}
	return NULL;
}

const char *const *report_table_names(void)
{
	static const char *names[TABLES_MAX + 1];
	const struct pass_table *table;
	const struct pass *pass;

	for (size_t i = 0; (table = table_at(i, &pass)); i++) {
		g_assert(i < TABLES_MAX);
		names[i] = table->name;
	}
	return names;
}

void report_add_passes(struct analysis *analysis)
{
	for (size_t i = 0; pass_at(i); i++)
		analysis_add_pass(analysis, pass_at(i), NULL);
}

void note_empty_tables(struct document *document)
{
	for (size_t i = 0; i < document->tables->len; i++) {
		const struct table *table = document->tables->pdata[i];
		const struct pass_table *known;
		const struct pass *pass;

		for (size_t at = 0; !table->count && (known = table_at(at, &pass)); at++) {
			char *note;

			if (!known->needs || strcmp(known->name, table->name) != 0)
				continue;
			note = g_strdup_printf("The table %s is empty: the trace has no %s.",
					       table->name, known->needs);
			document_note(document, note);
			free(note);
		}
	}
}

static void note_lack(struct document *document, char *note)
{
	if (note)
		document_note(document, note);
	free(note);
}

struct filling {
	const struct pass_table *table;
	struct table_request request;
};

static void fill(struct table *table, void *context)
{
	const struct filling *filling = context;

	filling->table->fill(table, &filling->request);
}

void build_report(struct document *document, const struct analysis *analysis,
		  const struct report_shape *shape)
{
	struct filling filling = { .request = { .analysis = analysis,
						.limit = shape->limit,
						.for_people = shape->for_people,
						.named = shape->tables != UINT32_MAX } };
	const struct pass *pass;

	describe_trace(document, analysis);
	put_baseline_facts(&document->facts, analysis);
	for (size_t i = 0; (filling.table = table_at(i, &pass)); i++) {
		filling.request.state = analysis_pass_state(analysis, pass);
		if (!(shape->tables & (1U << i)))
			continue;
		table_fill(document_table(document, filling.table->name, NULL), fill, &filling,
			   sizeof(filling));
		if (filling.request.named && pass->lack)
			note_lack(document, pass->lack(analysis));
	}
	if (shape->tables != UINT32_MAX)
		note_empty_tables(document);
}

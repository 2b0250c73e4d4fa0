// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "cmd/options.h"
#include "cmd/perf-report.h"
#include "cmd/profile-options.h"
#include "util/message.h"

static const char no_stacks[] =
	"stacks are shown by -t callers,callees, and whole by tallytrace export --folded";
static const char no_range[] = "a range of time is --time FROM,TO";
static const char no_selection[] = "rows are not selected by name; pick them from -n 0 or --csv";
static const char own_symbols[] =
	"the kernel's symbols are stored with the trace; --symfs FOLDER finds those of programs";

const struct perf_option perf_report_options[] = {
	{ 'i', "input", required_argument, .as = OPTION_OPERAND },
	{ 'T', "threads", .as = OPTION_THREADS },
	{ 'f', .name = "force" },
	{ 'q', .name = "quiet" },
	{ 'v', .name = "verbose" },
	{ .name = "stdio" },
	{ .name = "stdio2" },
	{ .name = "header" },
	{ .name = "group" },
	{ .name = "no-children" },
	{ .name = "no-inline" },
	{ .name = "show-nr-samples" },
	{ .letter = 'g' },
	{ .name = "inline" },
	{ .name = "call-graph", .refusal = no_stacks },
	{ 'G', "inverted", .refusal = no_stacks },
	{ .name = "children", .as = OPTION_CHILDREN },
	{ .name = "max-stack", .refusal = no_stacks },
	{ .name = "from", .refusal = no_range },
	{ .name = "to", .refusal = no_range },
	{ 'c', NULL, required_argument, .as = OPTION_COMM },
	{ 'd', "dsos", .refusal = no_selection },
	{ 'S', "symbols", required_argument, .as = OPTION_FUNCTION },
	{ 'k', "vmlinux", .refusal = own_symbols },
	{ .name = "kallsyms", .refusal = own_symbols },
	{ 'D', "dump-raw-trace", .refusal = "babeltrace2 TRACE prints the events" },
	{ 'F', "fields", .refusal = "the columns are fixed; --csv and --json have them all" },
	{ .name = "field-separator", .refusal = "the separator is fixed; use --csv" },
	{ .name = "percent-limit", .refusal = "rows are limited by their number; use -n N" },
	{ .name = "header-only", .refusal = "the header comes with each table; use -t summary" },
	{ .name = "stats", .refusal = "the counts of events are in -t summary" },
	{ .name = "hierarchy", .refusal = "tables are flat; use -t processes,threads,symbols" },
	{ .name = "tui", .refusal = "there is no interactive view; use --html -o FILE" },
	{ .name = "gtk", .refusal = "there is no interactive view; use --html -o FILE" },
	{}
};

static const struct sort_key {
	const char *name;
	const char *table; /* NULL if no table has it */
} sort_keys[] = {
	{ "sym", "symbols" },	{ "symbol", "symbols" }, { "dso", "symbols" },
	{ "comm", "threads" },	{ "pid", "threads" },	 { "tid", "threads" },
	{ "cpu", "cpus" },	{ "overhead", "" },	 { "srcline", "lines" },
	{ "srcfile", "lines" }, { "parent", NULL },
};

static const struct sort_key *find_key(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(sort_keys); i++) {
		if (!strcmp(sort_keys[i].name, name))
			return &sort_keys[i];
	}
	return NULL;
}

char *perf_sort_tables(const char *keys)
{
	char *copy = g_strdup(keys), *tables = NULL, *rest;
	const char *unknown = NULL;
	bool is_perfs = false;

	for (char *name = strtok_r(copy, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
		const struct sort_key *key = find_key(name);
		char *before = tables;

		is_perfs |= !!key;
		if (!key || !key->table) {
			unknown = name;
		} else if (*key->table) {
			tables = g_strdup_printf("%s%s%s", before ?: "", before ? "," : "",
						 key->table);
			free(before);
		}
	}
	if (is_perfs && unknown) {
		complain(
			"--sort: no table is by %s; give sym, dso, srcline, comm, pid or cpu, or one counter",
			unknown);
		free(tables);
		tables = g_strdup("");
	} else if (is_perfs && !tables) {
		tables = g_strdup("symbols");
	}
	free(copy);
	return tables;
}

// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "diff/add-report.h"
#include "diff/flames.h"
#include "diff/runs.h"
#include "diff/saved-report.h"
#include "passes/flames.h"
#include "passes/report.h"
#include "trace/locate.h"

static bool is_folder(const char *path)
{
	return g_file_test(path, G_FILE_TEST_IS_DIR);
}

static bool has_json_name(const char *path)
{
	const char *dot = strrchr(path, '.');

	return dot && !strcasecmp(dot, ".json");
}

/* A pipe can be read only once, so it is taken for JSON without a look. */
static bool is_saved_report(const char *path)
{
	char first = 0;
	FILE *file;

	if (!g_file_test(path, G_FILE_TEST_EXISTS) || is_folder(path))
		return false;
	if (has_json_name(path) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return true;
	file = fopen(path, "re");
	if (!file)
		return false;
	if (fscanf(file, " %c", &first) != 1)
		first = 0;
	fclose(file);
	return first == '{' || first == UTF8_MARK[0];
}

static int compare_paths(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* Reports that are saved in a trace's folder, or beside traces, are no further runs. */
static bool add_saved_reports(const char *folder, GPtrArray *paths)
{
	GPtrArray *found = g_ptr_array_new_with_free_func(free);
	GDir *listing = g_dir_open(folder, 0, NULL);
	bool only_reports = listing;
	const char *name;

	while (only_reports && (name = g_dir_read_name(listing))) {
		char *path = g_build_filename(folder, name, NULL);

		if (name[0] != '.')
			only_reports = !is_folder(path) && strcmp(name, "metadata") != 0;
		if (name[0] != '.' && has_json_name(name))
			g_ptr_array_add(found, path);
		else
			free(path);
	}
	if (listing)
		g_dir_close(listing);
	if (!only_reports || !found->len) {
		g_ptr_array_unref(found);
		return false;
	}
	g_ptr_array_sort(found, compare_paths);
	g_ptr_array_extend_and_steal(paths, found);
	return true;
}

bool locate_runs(const char *operand, GPtrArray *paths)
{
	if (!is_saved_report(operand))
		return add_saved_reports(operand, paths) || locate_traces(operand, paths);
	g_ptr_array_add(paths, g_strdup(operand));
	return true;
}

/* Returns the set of the report's tables that are sections. */
static uint32_t compared_tables(void)
{
	const char *const *names = report_table_names();
	uint32_t tables = 0;

	for (size_t i = 0; names[i]; i++)
		tables |= section_find(names[i]) >= 0 ? 1U << i : 0;
	return tables;
}

bool read_run(struct comparison *comparison, const char *path,
	      const struct analysis_options *options)
{
	struct analysis *analysis = NULL;
	struct document report;
	bool good;

	document_init(&report);
	if (is_folder(path)) {
		analysis = analysis_open(path, options);
		if (analysis)
			report_add_passes(analysis);
		good = analysis && analysis_run(analysis);
		if (good)
			build_report(&report, analysis,
				     &(struct report_shape){ .tables = compared_tables() });
		if (good && comparison->flames) {
			add_flames(&report, analysis);
			compare_flames(comparison, report.flames);
		}
	} else {
		good = read_saved_report(&report, path);
	}
	good = good && add_report(comparison, &report, path);
	document_clear(&report);
	analysis_destroy(analysis);
	return good;
}

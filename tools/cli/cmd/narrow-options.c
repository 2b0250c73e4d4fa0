// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "cmd/narrow-options.h"
#include "syntax/time-ranges.h"
#include "syntax/values.h"
#include "util/message.h"

#define FILE_PREFIX "file://"
#define CGROUP_TOP  "/sys/fs/cgroup"

/* As in perf, an item may name a file with one on each line. Returns false after an error message. */
static bool add_item(GPtrArray *items, const char *option, const char *item)
{
	GError *error = NULL;
	char *text, **lines;

	if (!g_str_has_prefix(item, FILE_PREFIX)) {
		g_ptr_array_add(items, g_strdup(item));
		return true;
	}
	if (!g_file_get_contents(item + strlen(FILE_PREFIX), &text, NULL, &error)) {
		complain("%s: %s", option, error->message);
		g_error_free(error);
		return false;
	}
	lines = g_strsplit_set(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), "\r\n", 0);
	for (char **line = lines; *line; line++) {
		if (*g_strstrip(*line))
			g_ptr_array_add(items, g_strdup(*line));
	}
	g_strfreev(lines);
	free(text);
	return true;
}

static bool take_names(GPtrArray **names, const char *option, const char *separators,
		       const char *text)
{
	char **items = g_strsplit_set(text, separators, 0);
	size_t before;
	bool good = true;

	*names = *names ?: g_ptr_array_new_with_free_func(free);
	before = (*names)->len;
	for (char **item = items; good && *item; item++)
		good = !*g_strstrip(*item) || add_item(*names, option, *item);
	g_strfreev(items);
	if (good && (*names)->len == before)
		complain("%s needs a value", option);
	return good && (*names)->len > before;
}

/* Spaces and lines separate them too, since that is how pidof and pgrep print them. */
static bool take_ids(GArray **ids, const char *option, const char *text)
{
	GPtrArray *words = NULL;
	bool good = take_names(&words, option, "\n ,", text);

	*ids = *ids ?: g_array_new(false, false, sizeof(int32_t));
	for (size_t i = 0; good && i < words->len; i++) {
		uint64_t number;

		good = parse_count(option, words->pdata[i], 0, INT32_MAX, &number);
		if (good)
			g_array_append_vals(*ids, &(int32_t){ (int32_t)number }, 1);
	}
	g_ptr_array_unref(words);
	return good;
}

/* A path may begin with a slash, with none as in perf, or with the folder where cgroups are mounted. */
static void clean_paths(GPtrArray *paths)
{
	for (size_t i = 0; i < paths->len; i++) {
		char *path = g_canonicalize_filename(paths->pdata[i], "/");
		bool mounted = g_str_has_prefix(path, CGROUP_TOP) &&
			       strchr("/", path[strlen(CGROUP_TOP)]);

		free(paths->pdata[i]);
		paths->pdata[i] = g_canonicalize_filename(path + (mounted ? strlen(CGROUP_TOP) : 0),
							  "/");
		free(path);
	}
}

static bool take_value(struct narrowing *narrowing, int option, const char *text)
{
	switch (option) {
	case OPTION_TIME:
		narrowing->times = narrowing->times ?:
					   g_array_new(false, false, sizeof(struct time_range));
		return parse_time_ranges(text, narrowing->times);
	case OPTION_PID:
		return take_ids(&narrowing->pids, "--pid", text);
	case OPTION_TID:
		return take_ids(&narrowing->tids, "--tid", text);
	case OPTION_COMM:
		return take_names(&narrowing->comms, "--comm", ",", text);
	case OPTION_CGROUP:
		if (!take_names(&narrowing->cgroups, "--cgroup", ",", text))
			return false;
		clean_paths(narrowing->cgroups);
		return true;
	default:
		narrowing->cpus = narrowing->cpus ?: g_new0(struct cpus, 1);
		return parse_cpus("--cpu", text, narrowing->cpus);
	}
}

bool take_narrow_option(struct narrowing **narrowing, int option, const char *argument)
{
	static const struct option options[] = { NARROW_OPTIONS };
	const struct option *own = options;

	if (!*narrowing) {
		*narrowing = g_new0(struct narrowing, 1);
		(*narrowing)->text = g_string_new(NULL);
	}
	while (own->val != option)
		own++;
	g_string_append_printf((*narrowing)->text, "%s--%s %s", (*narrowing)->text->len ? " " : "",
			       own->name, argument);
	return take_value(*narrowing, option, argument);
}

void narrowing_destroy(struct narrowing *narrowing)
{
	if (!narrowing)
		return;
	g_clear_pointer(&narrowing->times, g_array_unref);
	g_clear_pointer(&narrowing->pids, g_array_unref);
	g_clear_pointer(&narrowing->tids, g_array_unref);
	g_clear_pointer(&narrowing->comms, g_ptr_array_unref);
	g_clear_pointer(&narrowing->cgroups, g_ptr_array_unref);
	g_string_free(narrowing->text, true);
	free(narrowing->cpus);
	free(narrowing);
}

// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "machine/names.h"
#include "machine/pfm.h"
#include "util/message.h"
#include "util/suggest.h"

const char *const default_counters[NR_DEFAULT_COUNTERS] = { "cycles", "instructions",
							    "page-faults" };

static int collect(const char *name, void *names)
{
	g_ptr_array_add(names, g_strdup(name));
	return 0;
}

int names_collect(enum tallytrace_list_kind kind, GPtrArray *names)
{
	return tallytrace_list(kind, collect, names);
}

char *names_hint(const char *word, GPtrArray *names, const char *topic)
{
	char *hint = suggestion(word, names);

	g_ptr_array_unref(names);
	/* Keep only a real suggestion: the first few of hundreds of names would not help. */
	if (strchr(hint, '?'))
		return hint;
	free(hint);
	return g_strdup_printf("see tallytrace list %s", topic);
}

char *names_next(char **rest)
{
	char *name = *rest, *end = name;
	bool in_terms = false, in_group = false;

	if (!name)
		return NULL;
	for (; *end && (in_terms || in_group || *end != ','); end++) {
		in_terms ^= *end == '/';
		in_group = *end == '{' || (in_group && *end != '}');
	}
	*rest = *end ? end + 1 : NULL;
	*end = '\0';
	return g_strstrip(name);
}

bool names_collect_perf(GPtrArray *names)
{
	FILE *file = fopen(TRACEFS "/available_events", "re");
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return false;
	while (getline(&line, &size, file) > 0) {
		if (strchr(line, ':'))
			g_ptr_array_add(names, g_strdup(g_strstrip(line)));
	}
	free(line);
	fclose(file);
	return true;
}

static int check_spelling(const char *name)
{
	char field[TALLYTRACE_NAME_SIZE];

	return tallytrace_counter_field(name, TALLYTRACE_VIEW_CPU, field, sizeof(field));
}

char *counter_find(const char *name)
{
	return check_spelling(name) ? find_with_pfm(name) : g_strdup(name);
}

char *counter_require(const char *name)
{
	char *spelling = counter_find(name), *reason, *word, *hint;
	GPtrArray *names;
	int error;

	if (spelling)
		return spelling;
	error = check_spelling(name);
	if (error != -ENOENT) {
		complain("%s", tallytrace_error());
		return NULL;
	}
	reason = g_strdup(tallytrace_error());
	word = g_strdup(name + (strncmp(name, "perf:cpu:", 9) ? 0 : 9));
	word[strcspn(word, ":")] = '\0';
	names = g_ptr_array_new_with_free_func(free);
	names_collect(TALLYTRACE_LIST_GENERIC_COUNTERS, names);
	names_collect(TALLYTRACE_LIST_PMU_COUNTERS, names);
	names_collect_pfm(names);
	hint = names_hint(word, names, "counters");
	complain("%s; %s", reason, hint);
	free(hint);
	free(word);
	free(reason);
	return NULL;
}

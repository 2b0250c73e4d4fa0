// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "passes/folded.h"
#include "util/text.h"

static char *line_of(const struct profile_stack *entry)
{
	g_autofree char *comm = g_strdelimit(g_strdup(entry->comm), " ;", '_');
	g_autofree char *frames = stack_folded(entry->stack);
	g_autofree char *line = g_strconcat(comm, ";", frames, NULL);
	char *space = strrchr(line, ' ');

	/* Readers would take a number at the end of the last name for a second count. */
	if (space && !space[1 + strspn(space + 1, "0123456789.")])
		*space = '_';
	return printable(line);
}

static int compare_lines(const void *a, const void *b, void *unused)
{
	(void)unused;
	return strcmp(a, b);
}

static gboolean write_line(void *line, void *sum, void *out)
{
	fprintf(out, "%s %" PRIu64 "\n", (char *)line, *(uint64_t *)sum);
	return false;
}

/* Stacks that differ only in their source lines become one line. */
void folded_write(FILE *out, const struct profile_value *value)
{
	g_autoptr(GTree) lines = g_tree_new_full(compare_lines, NULL, free, free);
	const GPtrArray *stacks = value->profile->stacks;

	for (size_t i = 0; i < stacks->len; i++) {
		const struct profile_stack *entry = stacks->pdata[i];
		uint64_t count = profile_value_of(value, &entry->cost);
		g_autofree char *line = count ? line_of(entry) : NULL;
		uint64_t *sum = line ? g_tree_lookup(lines, line) : NULL;

		if (sum)
			*sum += count;
		else if (line)
			g_tree_insert(lines, g_steal_pointer(&line),
				      g_memdup2(&count, sizeof(count)));
	}
	g_tree_foreach(lines, write_line, out);
}

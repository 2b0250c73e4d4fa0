// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "sidecar/kallsyms.h"
#include "symbols/kernel-sites.h"
#include "symbols/source-name.h"
#include "util/message.h"

struct search {
	const char *name, *module;
	struct probe_sites *found, parts;
	size_t count; /* of functions with the name, even if their addresses are hidden */
	bool saw_any, in_init, saw_init;
};

static bool is_wanted(const struct search *search, const char *symbol, const char *module)
{
	size_t length = strlen(search->name);
	g_autofree char *function = NULL;

	if (strncmp(symbol, search->name, length) != 0 ||
	    (symbol[length] && symbol[length] != '.') ||
	    (search->module && g_strcmp0(module, search->module)))
		return false;
	function = source_name_of(symbol, false);
	return !symbol[length] ||
	       (!strcmp(function, search->name) && clone_kind_of(symbol) != CLONE_COLD);
}

static void take_line(struct search *search, const struct kallsyms_line *line)
{
	bool is_part;

	search->saw_any = true;
	/* The code between these two was freed after the boot, and cannot be probed. */
	if (!strcmp(line->name, "_sinittext") || !strcmp(line->name, "_einittext"))
		search->in_init = line->name[1] == 's';
	if (!is_wanted(search, line->name, line->module))
		return;
	search->saw_init |= search->in_init;
	if (search->in_init && !line->module)
		return;
	is_part = clone_kind_of(line->name) == CLONE_PART && strcmp(line->name, search->name) != 0;
	search->count += !is_part;
	if (line->address)
		probe_sites_add(is_part ? &search->parts : search->found, line->address,
				g_strconcat(line->name, line->module ? " " : NULL, line->module,
					    NULL));
}

static bool conclude(struct search *search)
{
	struct probe_sites *found = search->found;

	if (search->count > 1 && !found->sites->len) {
		complain(
			"the kernel has %zu functions called %s, and kernel.kptr_restrict hides their addresses",
			search->count, search->name);
		return false;
	}
	if (search->count)
		return true;
	if (search->parts.sites->len) {
		g_array_unref(found->sites);
		found->sites = g_array_ref(search->parts.sites);
		add_note(found->notes,
			 "the start of %s is inlined, so calls that end there are missed",
			 search->name);
		return true;
	}
	complain("cannot probe %s: %s", search->name,
		 search->saw_init ? "it ran only while the kernel booted" :
				    "there is no such symbol in " KALLSYMS
				    "; it may be inlined, or in a module that is not loaded");
	return false;
}

bool kernel_sites_find(struct probe_sites *found, const char *module, const char *name)
{
	g_autofree char *bracketed = module ? g_strdup_printf("[%s]", module) : NULL;
	struct search search = { .name = name, .module = bracketed, .found = found };
	FILE *file = fopen(KALLSYMS, "re");
	struct kallsyms_line line;
	g_autofree char *text = NULL;
	size_t size = 0;
	bool good;

	found->function = g_strdup(name);
	if (!file)
		return true;
	if (bracketed)
		g_strdelimit(bracketed, "-", '_');
	probe_sites_init(&search.parts);
	while (getline(&text, &size, file) > 0) {
		if (kallsyms_parse(text, &line))
			take_line(&search, &line);
	}
	fclose(file);
	/* A container may hide the file behind an empty one. */
	good = !search.saw_any || conclude(&search);
	probe_sites_clear(&search.parts);
	return good;
}

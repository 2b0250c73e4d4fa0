// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <dwarf.h>
#include <glib.h>

#include "symbols/inlined.h"
#include "symbols/source-index.h"

/* This bounds the nesting that is followed, which in a damaged file may have no end. */
#define DEPTH_MAX 256

struct walk {
	const struct source_name *name;
	inlined_visitor *visit;
	void *data;
};

static bool follow(Dwarf_Die *die, unsigned int link)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr(die, link, &attribute), die);
}

/* gcc gives no linkage name to a C++ function that is local to its file. */
static char *qualified_name(Dwarf_Die declaration, const char *name)
{
	GString *text = g_string_new(name);
	Dwarf_Die *scopes = NULL;
	int count;

	follow(&declaration, DW_AT_abstract_origin);
	follow(&declaration, DW_AT_specification);
	count = g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R") ?
			0 :
			dwarf_getscopes_die(&declaration, &scopes);
	for (int i = 1; i < count - 1; i++) {
		if (dwarf_diename(&scopes[i]))
			g_string_prepend(g_string_prepend(text, "::"), dwarf_diename(&scopes[i]));
	}
	if (count > 0)
		free(scopes);
	return g_string_free(text, false);
}

static uint64_t entry_of(Dwarf_Die *copy)
{
	Dwarf_Addr entry, base, end;

	if (!dwarf_entrypc(copy, &entry) || dwarf_ranges(copy, 0, &base, &entry, &end) > 0)
		return entry;
	return 0;
}

/* Returns whether @die is the function that is sought, or a copy of it. */
static bool try_function(const struct walk *walk, Dwarf_Die *die, bool is_copy)
{
	const char *name = source_function_name(die);
	g_autofree char *whole = NULL;
	enum name_match match;

	/* An artificial one is a wrapper, as those of _FORTIFY_SOURCE, which have libc's names. */
	if (!name || !strstr(name, walk->name->word) ||
	    dwarf_hasattr_integrate(die, DW_AT_artificial))
		return false;
	whole = qualified_name(*die, name);
	match = source_name_match(walk->name, whole);
	if (match && is_copy && entry_of(die))
		walk->visit(walk->data, whole, match, entry_of(die));
	return match == MATCH_WHOLE;
}

/* NOLINTNEXTLINE(misc-no-recursion): @depth bounds it. */
static void walk_children(const struct walk *walk, Dwarf_Die *parent, int depth, bool is_inside)
{
	Dwarf_Die die;

	for (int end = depth == DEPTH_MAX || dwarf_child(parent, &die); !end;
	     end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		bool is_copy = tag == DW_TAG_inlined_subroutine;
		bool has_code = is_copy || (tag == DW_TAG_subprogram && entry_of(&die));

		/*
		 * gcc splits a function, and may inline the second part back into the first. That
		 * looks like a copy within the function itself, and is no further call.
		 */
		if (has_code)
			walk_children(walk, &die, depth + 1,
				      try_function(walk, &die, is_copy && !is_inside));
		else if (dwarf_haschildren(&die) > 0)
			walk_children(walk, &die, depth + 1, is_inside);
	}
}

void inlined_copies_find(Dwarf *dwarf, const struct source_name *name, inlined_visitor *visit,
			 void *data)
{
	const struct walk walk = { name, visit, data };
	Dwarf_Die unit, split;
	Dwarf_CU *next = NULL;
	uint8_t type;

	while (dwarf && !dwarf_get_units(dwarf, next, &next, NULL, &type, &unit, &split)) {
		if (type == DW_UT_compile || (type == DW_UT_skeleton && split.addr))
			walk_children(&walk, type == DW_UT_compile ? &unit : &split, 0, false);
	}
}

// SPDX-License-Identifier: MIT
/*
 * libdw's own look-ups need .debug_aranges, which clang and Go do not write, and they walk a whole
 * unit for each address. So the ranges of units, and then of a unit's functions, are indexed here.
 */
#include <stdlib.h>

#include <dwarf.h>

#include "symbols/source-index.h"
#include "util/order.h"

/* This bounds the nesting that is followed, which in a damaged file may have no end. */
#define DEPTH_MAX 256

struct range {
	uint64_t start, end;
	Dwarf_Die die;
	struct unit *unit;
};

struct unit {
	Dwarf_Die die; /* has the lines */
	Dwarf_Die contents; /* the same, but for split DWARF, where it is in a .dwo file */
	GArray *functions; /* of struct range; NULL until needed */
};

struct source_index {
	GPtrArray *units;
	GArray *ranges;
};

static void add_ranges(GArray *ranges, Dwarf_Die *die, struct unit *unit)
{
	struct range range = { .die = *die, .unit = unit };
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		range.start = start;
		range.end = end;
		/* The linker gives the address 0 to code that it has dropped. */
		if (start && start < end)
			g_array_append_val(ranges, range);
	}
}

static int compare_ranges(const void *a, const void *b)
{
	return order(((const struct range *)a)->start, ((const struct range *)b)->start);
}

static int compare_with_range(const void *key, const void *item)
{
	const struct range *range = item;
	uint64_t address = *(const uint64_t *)key;

	return address < range->start ? -1 : address >= range->end;
}

static struct range *find_range(const GArray *ranges, uint64_t address)
{
	return ranges->len ? bsearch(&address, ranges->data, ranges->len, sizeof(struct range),
				     compare_with_range) :
			     NULL;
}

static void destroy_unit(void *item)
{
	struct unit *unit = item;

	g_clear_pointer(&unit->functions, g_array_unref);
	free(unit);
}

struct source_index *source_index_create(Dwarf *dwarf)
{
	struct source_index *index = g_new0(struct source_index, 1);
	struct unit unit = {};
	Dwarf_CU *next = NULL;
	uint8_t type;

	index->units = g_ptr_array_new_with_free_func(destroy_unit);
	index->ranges = g_array_new(false, false, sizeof(struct range));
	while (dwarf &&
	       !dwarf_get_units(dwarf, next, &next, NULL, &type, &unit.die, &unit.contents)) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		if (!unit.contents.addr)
			unit.contents = unit.die;
		g_ptr_array_add(index->units, g_memdup2(&unit, sizeof(unit)));
		add_ranges(index->ranges, &unit.die, index->units->pdata[index->units->len - 1]);
	}
	g_array_sort(index->ranges, compare_ranges);
	return index;
}

void source_index_destroy(struct source_index *index)
{
	g_array_unref(index->ranges);
	g_ptr_array_unref(index->units);
	free(index);
}

static int add_function(Dwarf_Die *function, void *unit)
{
	add_ranges(((struct unit *)unit)->functions, function, unit);
	return DWARF_CB_OK;
}

static struct range *find_function(struct unit *unit, uint64_t address)
{
	if (!unit->functions) {
		unit->functions = g_array_new(false, false, sizeof(struct range));
		dwarf_getfuncs(&unit->contents, add_function, unit, 0);
		g_array_sort(unit->functions, compare_ranges);
	}
	return find_range(unit->functions, address);
}

/* Moves @scope to its child that has @address, if there is one. */
static bool descend(Dwarf_Die *scope, uint64_t address)
{
	Dwarf_Die child;

	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		int tag = dwarf_tag(&child);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    dwarf_haspc(&child, address) > 0) {
			*scope = child;
			return true;
		}
	}
	return false;
}

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_of(Dwarf_Die *die, unsigned int name, Dwarf_Word *number)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr(die, name, &attribute), number);
}

const char *source_function_name(Dwarf_Die *function)
{
	return text_of(function, DW_AT_linkage_name)		  ?:
		       text_of(function, DW_AT_MIPS_linkage_name) ?:
								    text_of(function, DW_AT_name);
}

/* An inlined function has the line of the call, which is where the function around it is at. */
static void set_call_site(struct source_line *line, struct unit *unit, Dwarf_Die *inlined)
{
	Dwarf_Files *files;
	Dwarf_Word number;

	if (number_of(inlined, DW_AT_call_file, &number) &&
	    !dwarf_getsrcfiles(&unit->die, &files, NULL))
		line->file = dwarf_filesrc(files, number, NULL, NULL);
	if (number_of(inlined, DW_AT_call_line, &number))
		line->line = (unsigned int)number;
}

GArray *source_index_find(struct source_index *index, uint64_t address)
{
	GArray *lines = g_array_new(false, false, sizeof(struct source_line));
	const struct range *range = find_range(index->ranges, address);
	struct unit *unit = range ? range->unit : NULL;
	const struct range *function = unit ? find_function(unit, address) : NULL;
	Dwarf_Line *found = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
	struct source_line line = { .folder = unit ? text_of(&unit->die, DW_AT_comp_dir) : NULL };
	Dwarf_Die scope = function ? function->die : (Dwarf_Die){};
	int number;

	for (int depth = 0; function && depth < DEPTH_MAX && descend(&scope, address); depth++) {
		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		set_call_site(&line, unit, &scope);
		g_array_prepend_val(lines, line);
		line = (struct source_line){ .name = source_function_name(&scope) ?: "[unknown]",
					     .folder = line.folder };
	}
	if (found && !dwarf_lineno(found, &number)) {
		line.file = dwarf_linesrc(found, NULL, NULL);
		line.line = (unsigned int)number;
	}
	return g_array_prepend_val(lines, line);
}

// SPDX-License-Identifier: MIT
/* checkpatch: ignore SPACING: it takes libelf's types for operands */
#include <ctype.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <gelf.h>
#include <glib.h>

#include "record/user-probe.h"
#include "util/elf-file.h"
#include "util/message.h"
#include "util/suggest.h"

struct search {
	Elf *elf;
	const char *path, *symbol;
	uint64_t offset, other_offset; /* 0 until found, which no function's offset can be */
	GPtrArray *functions;
};

static uint64_t file_offset(Elf *elf, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return address - segment.p_vaddr + segment.p_offset;
	}
	return 0;
}

static void search_table(struct search *search, Elf_Data *table, size_t strings)
{
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
		char *name = elf_strptr(search->elf, strings, symbol.st_name);
		uint64_t offset;

		if (!name || GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
		    symbol.st_shndx == SHN_UNDEF)
			continue;
		g_ptr_array_add(search->functions, name);
		if (strcmp(name, search->symbol) != 0)
			continue;
		offset = file_offset(search->elf, symbol.st_value);
		if (!search->offset)
			search->offset = offset;
		else if (offset != search->offset)
			search->other_offset = offset;
	}
}

static bool find_function(struct search *search)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	search->elf = elf_open(search->path);
	if (!search->elf) {
		complain("cannot probe %s: it is missing, or is not an ELF file", search->path);
		return false;
	}
	search->functions = g_ptr_array_new();
	while ((section = elf_nextscn(search->elf, section))) {
		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
			search_table(search, elf_getdata(section, NULL), header.sh_link);
	}
	if (!search->offset) {
		char *hint = suggestion(search->symbol, search->functions);

		complain("%s has no function \"%s\"; %s", search->path, search->symbol, hint);
		free(hint);
	} else if (search->other_offset) {
		complain("%s has several functions called %s; give an offset, such as 0x%" PRIx64
			 " or 0x%" PRIx64,
			 search->path, search->symbol, search->offset, search->other_offset);
	}
	g_ptr_array_unref(search->functions);
	elf_end(search->elf);
	return search->offset && !search->other_offset;
}

char *user_probe_resolve(const char *place)
{
	char *copy = g_strdup(place), *colon = strrchr(copy, ':'), *resolved = NULL;
	size_t length = strcspn(copy, "=/");
	struct search search = { .path = copy };
	const char *name;

	/*
	 * Pass an offset, or a place of the wrong form, on to the library, which reads or refuses
	 * it.
	 */
	if (!colon || colon < copy + length || isdigit((unsigned char)colon[1]))
		return copy;
	*colon = '\0';
	name = search.symbol = colon + 1;
	if (copy[length] == '=') {
		copy[length] = '\0';
		name = copy;
		search.path += length + 1;
	}
	if (find_function(&search))
		resolved = g_strdup_printf("%s=%s:0x%" PRIx64, name, search.path, search.offset);
	free(copy);
	return resolved;
}

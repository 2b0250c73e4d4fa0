// SPDX-License-Identifier: MIT
/* Names the code that only passes a call on: the PLT's stubs, and the vDSO's entry points. */
#include <stdlib.h>
#include <string.h>

#include "symbols/code.h"
#include "symbols/elf-symbols.h"

/* A function of up to this size that jumps elsewhere does no work of its own. */
#define JUMP_ONLY_MAX 48

struct stub {
	gint64 slot; /* first, since it is the key */
	uint64_t start, end;
};

/* Linkers order stubs in different ways, so each is known by the slot that it jumps through. */
static void find_stubs(GHashTable *stubs, Elf *elf, const GElf_Shdr *section, const char *name)
{
	uint64_t base = section->sh_addr, end = base + section->sh_size;
	g_autoptr(GArray) references = code_references(elf, base, end);
	bool is_arm64 = elf_machine(elf) == EM_AARCH64;
	const uint8_t *first = code_at(elf, base, 1);
	/* On x86, a stub that is a bare jump has 8 bytes, unless it can be bound lazily. */
	bool is_short = first && *first == 0xff && !is_arm64 &&
			(!strcmp(name, ".plt.got") || !elf_has_section(elf, ".dynamic"));
	uint64_t size = is_short ? 8 : 16;

	for (size_t i = 0; i < references->len; i++) {
		const struct reference *reference = &g_array_index(references, struct reference, i);
		struct stub stub = { (gint64)reference->to, reference->from, 0 };

		if (reference->kind != REFERENCE_SLOT)
			continue;
		if (!is_arm64)
			stub.start -= (stub.start - base) % size;
		stub.end = MIN(stub.start + size, end);
		g_hash_table_add(stubs, g_memdup2(&stub, sizeof(stub)));
	}
}

static bool read_relocation(Elf_Data *data, GElf_Word type, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (type == SHT_RELA)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
	return true;
}

static const char *target_name(const struct symbol_table *table, Elf *elf, GElf_Word symbols,
			       const GElf_Rela *relocation)
{
	Elf_Scn *section = elf_getscn(elf, symbols);
	const struct symbol *chooser;
	GElf_Shdr header;
	GElf_Sym symbol;

	/* The slot of an ifunc in the same file has its address, and no symbol. */
	if (!GELF_R_SYM(relocation->r_info)) {
		chooser = symbol_at_address(table, (uint64_t)relocation->r_addend);
		return chooser ? chooser->name : NULL;
	}
	return gelf_getshdr(section, &header) &&
			       gelf_getsym(elf_getdata(section, NULL),
					   (int)GELF_R_SYM(relocation->r_info), &symbol) ?
		       elf_strptr(elf, header.sh_link, symbol.st_name) :
		       NULL;
}

static void name_stubs(struct symbol_table *table, GArray *named, GHashTable *stubs, Elf *elf,
		       Elf_Scn *section)
{
	GElf_Rela relocation;
	GElf_Shdr header;
	Elf_Data *data;

	if (!gelf_getshdr(section, &header) ||
	    (header.sh_type != SHT_RELA && header.sh_type != SHT_REL))
		return;
	data = elf_getdata(section, NULL);
	for (int i = 0; data && read_relocation(data, header.sh_type, i, &relocation); i++) {
		const struct stub *stub = g_hash_table_lookup(stubs, &relocation.r_offset);
		const char *name = stub ? target_name(table, elf, header.sh_link, &relocation) :
					  NULL;
		struct symbol symbol = { .is_stub = true };

		if (!name)
			continue;
		symbol.start = stub->start;
		symbol.end = stub->end;
		symbol.name = name;
		g_array_append_val(named, symbol);
	}
}

static void add_and_sort(struct symbol_table *table, const GArray *symbols)
{
	for (size_t i = 0; i < symbols->len; i++)
		symbol_table_add(table, &g_array_index(symbols, struct symbol, i));
	if (symbols->len)
		symbol_table_sort(table);
}

void elf_read_stubs(struct symbol_table *table, Elf *elf)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	GHashTable *stubs = g_hash_table_new_full(g_int64_hash, g_int64_equal, free, NULL);
	g_autoptr(GArray) named = g_array_new(false, false, sizeof(struct symbol));
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		if (elf_find_section(elf, names[i], &header))
			find_stubs(stubs, elf, &header, names[i]);
	}
	while (g_hash_table_size(stubs) && (section = elf_nextscn(elf, section)))
		name_stubs(table, named, stubs, elf, section);
	g_hash_table_unref(stubs);
	add_and_sort(table, named);
}

static bool is_in_code(Elf *elf, uint64_t address, uint64_t *end)
{
	GElf_Shdr text;

	if (!elf_find_section(elf, ".text", &text))
		return false;
	*end = text.sh_addr + text.sh_size;
	return address - text.sh_addr < text.sh_size;
}

void elf_name_jump_targets(struct symbol_table *table, Elf *elf)
{
	g_autoptr(GArray) named = g_array_new(false, false, sizeof(struct symbol));

	for (size_t i = 0; i < symbol_table_size(table); i++) {
		struct symbol symbol = *symbol_table_at(table, i);
		g_autoptr(GArray) references = NULL;

		if (symbol.end - symbol.start > JUMP_ONLY_MAX)
			continue;
		references = code_references(elf, symbol.start, symbol.end);
		for (size_t j = 0; j < references->len; j++) {
			struct reference reference = g_array_index(references, struct reference, j);

			if (reference.kind > REFERENCE_JUMP ||
			    symbol_at_address(table, reference.to) ||
			    !is_in_code(elf, reference.to, &symbol.end))
				continue;
			symbol.start = reference.to;
			symbol.end = MIN(symbol.end, code_next_function(elf, reference.to + 1));
			symbol.is_unsized = true;
			g_array_append_val(named, symbol);
		}
	}
	add_and_sort(table, named);
}

// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <gelf.h>
#include <glib.h>

#include "symbols/symbol-table.h"
#include "util/elf-file.h"
#include "util/order.h"

/*
 * The kernel does not give sizes, so a function ends where the next begins. This bounds the last
 * one of the kernel or of a module, after which comes code that has no symbol.
 */
#define KERNEL_FUNCTION_MAX 0x10000

struct segment {
	uint64_t offset, size, address;
};

static void add_symbol(struct symbol_table *table, const char *name, const char *module,
		       uint64_t start, uint64_t size, bool global)
{
	size_t room = strlen(name) + 1;
	struct symbol *symbol =
		g_malloc0(sizeof(*symbol) + room + (module ? strlen(module) + 1 : 0));

	symbol->start = start;
	symbol->end = start + size;
	symbol->rank = 2 * (*name != '_') + global;
	memcpy(symbol->name, name, room);
	if (module)
		symbol->module = memcpy(symbol->name + room, module, strlen(module) + 1);
	g_ptr_array_add(table->symbols, symbol);
}

static int compare_symbols(const void *a, const void *b, void *context)
{
	const struct symbol *first = *(void *const *)a, *second = *(void *const *)b;

	(void)context;
	return order(first->start, second->start) ?:
		       first->rank - second->rank ?:
						    strcmp(second->name, first->name);
}

static void init(struct symbol_table *table)
{
	table->symbols = g_ptr_array_new_with_free_func(free);
	table->segments = g_ptr_array_new_with_free_func(free);
}

bool symbol_table_read_kernel(struct symbol_table *table, FILE *file)
{
	char *line = NULL;
	size_t size = 0;
	ssize_t length;

	init(table);
	while ((length = getline(&line, &size, file)) > 0 && line[length - 1] == '\n') {
		char *rest;
		uint64_t start = strtoull(line, &rest, 16);
		const char *type = strsep(&rest, " ") ? strsep(&rest, " ") : NULL;
		const char *name = strsep(&rest, "\t\n");
		const char *module = rest && *rest == '[' ? strsep(&rest, "\n") : NULL;

		/* arm64 marks the start of code with the symbol $x, which is no function. */
		if (start && type && name && *name != '$')
			add_symbol(table, name, module, start, KERNEL_FUNCTION_MAX, *type == 'T');
	}
	free(line);
	g_ptr_array_sort_with_data(table->symbols, compare_symbols, NULL);
	return length < 0 && table->symbols->len;
}

static void read_section(struct symbol_table *table, struct Elf *elf, struct Elf_Scn *section)
{
	GElf_Shdr header;
	Elf_Data *data;
	GElf_Sym entry;

	if (!gelf_getshdr(section, &header) ||
	    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
		return;
	data = elf_getdata(section, NULL);
	for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
		const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
		int type = GELF_ST_TYPE(entry.st_info);

		if (name && entry.st_size && entry.st_shndx != SHN_UNDEF &&
		    (type == STT_FUNC || type == STT_GNU_IFUNC))
			add_symbol(table, name, NULL, entry.st_value, entry.st_size,
				   GELF_ST_BIND(entry.st_info) != STB_LOCAL);
	}
}

static void read_symbols(struct symbol_table *table, struct Elf *elf)
{
	struct Elf_Scn *section = NULL;

	while (elf && (section = elf_nextscn(elf, section)))
		read_section(table, elf, section);
}

static void read_segments(struct symbol_table *table, struct Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		struct segment *segment;

		if (header.p_type != PT_LOAD)
			continue;
		segment = g_malloc0(sizeof(*segment));
		*segment = (struct segment){ header.p_offset, header.p_filesz, header.p_vaddr };
		g_ptr_array_add(table->segments, segment);
	}
}

/* Opens the first of @paths that has the build id, and clears the list. */
static struct Elf *open_match(GPtrArray *paths, const char *id, bool *differs)
{
	struct Elf *elf = NULL;

	for (size_t i = 0; !elf && i < paths->len; i++) {
		char found[BUILD_ID_TEXT_SIZE];

		elf = elf_open(paths->pdata[i]);
		build_id_of(elf, found);
		if (elf && strcmp(id, "-") != 0 && strcmp(id, found) != 0) {
			*differs = true;
			elf_end(elf);
			elf = NULL;
		}
	}
	g_ptr_array_set_size(paths, 0);
	return elf;
}

const char *symbol_table_read_elf(struct symbol_table *table, const char *path, const char *id,
				  const char *symfs)
{
	bool has_id = strlen(id) > 2, differs = false;
	GPtrArray *paths = g_ptr_array_new_with_free_func(free);
	struct Elf *elf;

	init(table);
	if (symfs) {
		g_ptr_array_add(paths, g_strdup_printf("%s%s", symfs, path));
		g_ptr_array_add(paths, g_strdup_printf("%s/%s", symfs, basename(path)));
	}
	g_ptr_array_add(paths, g_strdup(path));
	if (has_id && getenv("HOME"))
		g_ptr_array_add(paths, g_strdup_printf("%s/.debug/.build-id/%.2s/%s/elf",
						       getenv("HOME"), id, id + 2));
	elf = open_match(paths, id, &differs);
	if (!elf) {
		g_ptr_array_unref(paths);
		return differs ? "the file here has another build id" : "the file is not here";
	}
	read_segments(table, elf);
	read_symbols(table, elf);
	elf_end(elf);

	for (int i = !symfs; has_id && i < 2; i++)
		g_ptr_array_add(paths, g_strdup_printf("%s/usr/lib/debug/.build-id/%.2s/%s.debug",
						       i ? "" : symfs, id, id + 2));
	elf = open_match(paths, id, &differs);
	g_ptr_array_unref(paths);
	read_symbols(table, elf);
	elf_end(elf);
	g_ptr_array_sort_with_data(table->symbols, compare_symbols, NULL);
	return table->symbols->len ? NULL : "the file is stripped";
}

const struct symbol *symbol_at_address(const struct symbol_table *table, uint64_t address)
{
	size_t low = 0, high = table->symbols ? table->symbols->len : 0;
	const struct symbol *symbol = NULL;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct symbol *candidate = table->symbols->pdata[middle];

		if (candidate->start <= address) {
			symbol = candidate;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return symbol && address < symbol->end ? symbol : NULL;
}

const struct symbol *symbol_at_offset(const struct symbol_table *table, uint64_t offset)
{
	for (size_t i = 0; table->segments && i < table->segments->len; i++) {
		const struct segment *segment = table->segments->pdata[i];

		if (offset - segment->offset < segment->size)
			return symbol_at_address(table,
						 offset - segment->offset + segment->address);
	}
	return NULL;
}

void symbol_table_clear(struct symbol_table *table)
{
	g_clear_pointer(&table->symbols, g_ptr_array_unref);
	g_clear_pointer(&table->segments, g_ptr_array_unref);
}

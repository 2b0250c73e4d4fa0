// SPDX-License-Identifier: MIT
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/symbol-table.h"
#include "util/elf-file.h"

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
	struct symbol *symbol = zeroed(1,
				       sizeof(*symbol) + room + (module ? strlen(module) + 1 : 0));

	symbol->start = start;
	symbol->end = start + size;
	symbol->rank = 2 * (*name != '_') + global;
	memcpy(symbol->name, name, room);
	if (module)
		symbol->module = memcpy(symbol->name + room, module, strlen(module) + 1);
	list_add(&table->symbols, symbol);
}

static int compare_symbols(const void *a, const void *b, void *context)
{
	const struct symbol *first = *(void *const *)a, *second = *(void *const *)b;

	(void)context;
	return order(first->start, second->start) ?:
		       first->rank - second->rank ?:
						    strcmp(second->name, first->name);
}

bool symbol_table_read_kernel(struct symbol_table *table, FILE *file)
{
	char *line = NULL;
	size_t size = 0;
	ssize_t length;

	while ((length = getline(&line, &size, file)) > 0 && line[length - 1] == '\n') {
		char *rest;
		uint64_t start = strtoull(line, &rest, 16);
		const char *type = strsep(&rest, " ") ? strsep(&rest, " ") : NULL;
		const char *name = strsep(&rest, "\t\n");
		const char *module = rest && *rest == '[' ? strsep(&rest, "\n") : NULL;

		/* arm64 marks the start of code with $x. */
		if (start && type && name && *name != '$')
			add_symbol(table, name, module, start, KERNEL_FUNCTION_MAX, *type == 'T');
	}
	free(line);
	list_sort(&table->symbols, compare_symbols, NULL);
	return length < 0 && table->symbols.count;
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
		segment = zeroed(1, sizeof(*segment));
		*segment = (struct segment){ header.p_offset, header.p_filesz, header.p_vaddr };
		list_add(&table->segments, segment);
	}
}

/* Opens the first of @paths that has the build id, and clears the list. */
static struct Elf *open_match(struct list *paths, const char *id, bool *differs)
{
	struct Elf *elf = NULL;

	for (size_t i = 0; !elf && i < paths->count; i++) {
		char found[BUILD_ID_TEXT_SIZE];

		elf = elf_open(paths->items[i]);
		build_id_of(elf, found);
		if (elf && strcmp(id, "-") != 0 && strcmp(id, found) != 0) {
			*differs = true;
			elf_end(elf);
			elf = NULL;
		}
	}
	list_clear(paths, free);
	return elf;
}

const char *symbol_table_read_elf(struct symbol_table *table, const char *path, const char *id,
				  const char *symfs)
{
	bool has_id = strlen(id) > 2, differs = false;
	struct list paths = {};
	struct Elf *elf;

	if (symfs) {
		list_add(&paths, format_text("%s%s", symfs, path));
		list_add(&paths, format_text("%s/%s", symfs, basename(path)));
	}
	list_add(&paths, copy_text(path));
	if (has_id && getenv("HOME"))
		list_add(&paths, format_text("%s/.debug/.build-id/%.2s/%s/elf", getenv("HOME"), id,
					     id + 2));
	elf = open_match(&paths, id, &differs);
	if (!elf)
		return differs ? "the file here has another build id" : "the file is not here";
	read_segments(table, elf);
	read_symbols(table, elf);
	elf_end(elf);

	for (int i = !symfs; has_id && i < 2; i++)
		list_add(&paths, format_text("%s/usr/lib/debug/.build-id/%.2s/%s.debug",
					     i ? "" : symfs, id, id + 2));
	elf = open_match(&paths, id, &differs);
	read_symbols(table, elf);
	elf_end(elf);
	list_sort(&table->symbols, compare_symbols, NULL);
	return table->symbols.count ? NULL : "the file is stripped";
}

const struct symbol *symbol_at_address(const struct symbol_table *table, uint64_t address)
{
	size_t low = 0, high = table->symbols.count;
	const struct symbol *symbol = NULL;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct symbol *candidate = table->symbols.items[middle];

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
	for (size_t i = 0; i < table->segments.count; i++) {
		const struct segment *segment = table->segments.items[i];

		if (offset - segment->offset < segment->size)
			return symbol_at_address(table,
						 offset - segment->offset + segment->address);
	}
	return NULL;
}

void symbol_table_clear(struct symbol_table *table)
{
	list_clear(&table->symbols, free);
	list_clear(&table->segments, free);
}

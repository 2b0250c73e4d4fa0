// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <lzma.h>

#include "symbols/elf-symbols.h"

#define VERSION_HIDDEN 0x8000
#define DEBUGDATA_MAX  ((size_t)256 << 20)
/* These start Go's table: that of Go 1.18 and 1.19, and that of later releases. */
#define GO_MAGIC_1_18 0xfffffff0
#define GO_MAGIC_1_20 0xfffffff1

struct versions {
	Elf_Data *indexes; /* one for each dynamic symbol */
	GHashTable *names; /* by index */
};

static Elf_Data *data_of_type(Elf *elf, GElf_Word type, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;

	while (elf && (section = elf_nextscn(elf, section))) {
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return elf_getdata(section, NULL);
	}
	return NULL;
}

static void read_versions(struct versions *versions, Elf *elf)
{
	GElf_Shdr header;
	Elf_Data *data;
	GElf_Verdef version;
	GElf_Verdaux name;

	versions->indexes = data_of_type(elf, SHT_GNU_versym, &header);
	data = data_of_type(elf, SHT_GNU_verdef, &header);
	for (size_t at = 0; data && at < data->d_size && gelf_getverdef(data, (int)at, &version);
	     at += version.vd_next) {
		if (!(version.vd_flags & VER_FLG_BASE) &&
		    gelf_getverdaux(data, (int)(at + version.vd_aux), &name))
			g_hash_table_insert(versions->names, GUINT_TO_POINTER(version.vd_ndx),
					    elf_strptr(elf, header.sh_link, name.vda_name));
		if (!version.vd_next)
			break;
	}
}

/* .dynsym has versions in a section beside it; .symtab has NAME@OLD or NAME@@DEFAULT. */
static void set_version(struct symbol_table *table, struct symbol *symbol,
			const struct versions *versions, int index)
{
	GElf_Versym number;

	if (versions->indexes && gelf_getversym(versions->indexes, index, &number)) {
		symbol->is_old_version = number & VERSION_HIDDEN;
		symbol->version = g_hash_table_lookup(versions->names,
						      GUINT_TO_POINTER(number & ~VERSION_HIDDEN));
	} else if (strchr(symbol->name + 1, '@') && !strchr(symbol->name, '/')) {
		char *name = symbol_table_keep(table, symbol->name), *at = strchr(name + 1, '@');

		*at++ = '\0';
		symbol->name = name;
		symbol->is_old_version = *at != '@';
		symbol->version = at + (*at == '@');
	}
}

static bool is_code(Elf *elf, const GElf_Sym *entry, const char *name, GElf_Shdr *section)
{
	int type = GELF_ST_TYPE(entry->st_info);

	if (!name || !*name || entry->st_shndx == SHN_UNDEF)
		return false;
	if (!gelf_getshdr(elf_getscn(elf, entry->st_shndx), section))
		*section = (GElf_Shdr){};
	if (type == STT_FUNC || type == STT_GNU_IFUNC)
		return true;
	/* Assembly code often gives no type. Arm's $x and $d only mark code and data. */
	return type == STT_NOTYPE && (section->sh_flags & SHF_EXECINSTR) && *name != '$' &&
	       *name != '.' && GELF_ST_VISIBILITY(entry->st_other) != STV_HIDDEN;
}

void elf_read_symbols(struct symbol_table *table, Elf *elf, GElf_Word type)
{
	struct versions versions = { .names = g_hash_table_new(NULL, NULL) };
	/* On 32-bit Arm, the lowest bit of an address tells that the code is Thumb. */
	uint64_t mask = elf_machine(elf) == EM_ARM ? ~UINT64_C(1) : UINT64_MAX;
	GElf_Shdr header, section;
	Elf_Data *data = data_of_type(elf, type, &header);
	GElf_Sym entry;

	if (type == SHT_DYNSYM)
		read_versions(&versions, elf);
	for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
		struct symbol symbol = {
			.start = entry.st_value & mask,
			.name = elf_strptr(elf, header.sh_link, entry.st_name),
			.is_global = GELF_ST_BIND(entry.st_info) != STB_LOCAL,
			.is_weak = GELF_ST_BIND(entry.st_info) == STB_WEAK,
			.is_unsized = !entry.st_size,
			.is_ifunc = GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC,
		};

		if (!is_code(elf, &entry, symbol.name, &section))
			continue;
		symbol.end = entry.st_size ? symbol.start + entry.st_size :
					     section.sh_addr + section.sh_size;
		set_version(table, &symbol, &versions, i);
		if (symbol.start < symbol.end)
			symbol_table_add(table, &symbol);
	}
	g_hash_table_unref(versions.names);
}

static Elf_Data *named_data(Elf *elf, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_find_section(elf, name, &header);

	return section ? elf_rawdata(section, NULL) : NULL;
}

/* Returns the bytes, to be freed; or NULL. */
static char *decompress(const Elf_Data *data, size_t *size)
{
	for (size_t room = 8 * data->d_size + 4096; room <= DEBUGDATA_MAX; room *= 4) {
		uint64_t memory = DEBUGDATA_MAX;
		uint8_t *bytes = g_malloc(room);
		size_t read = 0;
		lzma_ret result;

		*size = 0;
		result = lzma_stream_buffer_decode(&memory, 0, NULL, data->d_buf, &read,
						   data->d_size, bytes, size, room);
		if (result == LZMA_OK)
			return (char *)bytes;
		free(bytes);
		if (result != LZMA_BUF_ERROR)
			break;
	}
	return NULL;
}

bool elf_read_debugdata(struct symbol_table *table, Elf *elf)
{
	const Elf_Data *data = named_data(elf, ".gnu_debugdata");
	size_t first = symbol_table_size(table), size;
	char *bytes = data ? decompress(data, &size) : NULL;
	Elf *inner = bytes ? elf_memory(bytes, size) : NULL;

	if (elf_kind(inner) == ELF_K_ELF)
		elf_read_symbols(table, inner, SHT_SYMTAB);
	for (size_t i = first; i < symbol_table_size(table); i++)
		symbol_table_at(table, i)->name =
			symbol_table_keep(table, symbol_table_at(table, i)->name);
	elf_end(inner);
	free(bytes);
	return symbol_table_size(table) > first;
}

/* Returns the little-endian number of @size bytes at @offset, or 0 if that is past the end. */
static uint64_t number_at(const Elf_Data *data, uint64_t offset, size_t size)
{
	uint64_t value = 0;

	if (offset < data->d_size && size <= data->d_size - offset)
		memcpy(&value, (const char *)data->d_buf + offset, size);
	return value;
}

/*
 * The header has eight bytes, and then words: the count of functions, one that we skip, the start
 * of the code, and the offsets of five tables, of which the first has the names and the last the
 * functions. A function is two 32-bit offsets: of its code, and of a record that leads to its name.
 */
bool elf_read_go_table(struct symbol_table *table, Elf *elf)
{
	const Elf_Data *data = named_data(elf, ".gopclntab") ?:
				       named_data(elf, ".data.rel.ro.gopclntab");
	uint64_t magic = data ? number_at(data, 0, 4) : 0, count, text, names, functions;
	size_t word = data ? number_at(data, 7, 1) : 0;
	GElf_Shdr code;

	if ((magic != GO_MAGIC_1_18 && magic != GO_MAGIC_1_20) || (word != 4 && word != 8))
		return false;
	count = MIN(number_at(data, 8, word), data->d_size / 8);
	text = number_at(data, 8 + 2 * word, word);
	names = number_at(data, 8 + 3 * word, word);
	functions = number_at(data, 8 + 7 * word, word);
	if (!text && elf_find_section(elf, ".text", &code))
		text = code.sh_addr;
	for (uint64_t at = functions; text && count--; at += 8) {
		uint64_t record = functions + number_at(data, at + 4, 4);
		uint64_t name = names + number_at(data, record + 4, 4);
		struct symbol symbol = { .start = text + number_at(data, at, 4),
					 .end = text + number_at(data, at + 8, 4) };

		if (name >= data->d_size)
			continue;
		symbol.name = (const char *)data->d_buf + name;
		if (memchr(symbol.name, '\0', data->d_size - name))
			symbol_table_add(table, &symbol);
	}
	return text;
}

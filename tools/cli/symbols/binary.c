// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <elfutils/libdwelf.h>

#include "sidecar/format.h"
#include "symbols/binary.h"
#include "symbols/debuginfod.h"
#include "symbols/elf-symbols.h"
#include "util/debug-file.h"

/* A debug file has program headers too, but they no longer say where the code was in the file. */
static bool is_loadable(Elf *elf)
{
	GElf_Phdr header;
	bool has_code = false;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type != PT_LOAD || !(header.p_flags & PF_X))
			continue;
		if (header.p_filesz < header.p_memsz && !(header.p_flags & PF_W))
			return false;
		has_code = true;
	}
	return has_code;
}

/* Takes @path, which may be NULL. */
static void try_file(struct binary *binary, char *path)
{
	Elf *elf = path ? elf_open(path) : NULL;

	free(path);
	if (!elf)
		return;
	if (is_build_id(binary->id) && !elf_has_build_id(elf, binary->id)) {
		binary->saw_other_build = true;
		elf_end(elf);
		return;
	}
	g_ptr_array_add(binary->files, elf);
	if (!binary->elf && is_loadable(elf))
		binary->elf = elf;
}

/* With no build id, a file at the path counts only if it is the very one that was mapped. */
static bool is_unchanged(struct binary *binary)
{
	char id[BUILD_ID_TEXT_SIZE];
	struct stat status;

	if (is_build_id(binary->id) || !binary->id[1] || stat(binary->path, &status))
		return true;
	file_id_of(&status, id);
	binary->saw_other_build = strcmp(id, binary->id) != 0;
	return !binary->saw_other_build;
}

/* Only a build id can show that a further file is of the same build. */
static bool may_add(const struct binary *binary)
{
	return is_build_id(binary->id) || !binary->elf;
}

static void try_copies(struct binary *binary)
{
	const char *folder = binary->search->side_folder;

	if (!folder || !may_add(binary))
		return;
	try_file(binary, g_strdup_printf("%s/%s" SIDECAR_ELF_SUFFIX, folder, binary->id));
	try_file(binary, g_strdup_printf("%s/%s" SIDECAR_DEBUG_SUFFIX, folder, binary->id));
}

static void try_build_id_folders(struct binary *binary)
{
	const char *symfs = binary->search->symfs, *home = getenv("HOME");
	g_autofree char *cache = home ? g_strconcat(home, "/.debug", NULL) : NULL;
	g_autofree char *inner = symfs ? g_strconcat(symfs, DEBUG_FOLDER, NULL) : NULL;
	const char *const folders[] = { symfs, inner, DEBUG_FOLDER, "/usr/lib", cache };
	/* The last three are those of perf's build-id cache. */
	static const char *const suffixes[] = { "", ".debug", "/elf", "/debug", "/vdso" };

	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
		for (size_t j = 0; folders[i] && j < G_N_ELEMENTS(suffixes); j++)
			try_file(binary, build_id_path(folders[i], binary->id, suffixes[j]));
	}
}

static Elf *first_with(const struct binary *binary, bool (*has)(Elf *))
{
	for (size_t i = 0; i < binary->files->len; i++) {
		if (has(binary->files->pdata[i]))
			return binary->files->pdata[i];
	}
	return NULL;
}

static bool has_symbols(Elf *elf)
{
	return elf_has_section(elf, ".symtab");
}

static void try_debug_files(struct binary *binary)
{
	const char *symfs = binary->search->symfs;
	g_autofree char *flat = g_strconcat("/", basename(binary->path), NULL);

	if (symfs) {
		try_file(binary, debug_file_find(binary->elf, symfs, binary->path) ?:
					 debug_file_find(binary->elf, symfs, flat));
	}
	if (!first_with(binary, has_symbols) || !first_with(binary, elf_has_dwarf))
		try_file(binary, debug_file_find(binary->elf, "", binary->path));
}

static char *download(struct binary *binary, enum fetch_kind kind, const char *id)
{
	return binary->search->may_download && is_build_id(id) ?
		       debuginfod_fetch(kind, id, binary->path, &binary->download_problem) :
		       NULL;
}

static void download_debug_file(struct binary *binary)
{
	if (!binary->asked_server)
		try_file(binary, download(binary, FETCH_DEBUG_FILE, binary->id));
	binary->asked_server = true;
}

static void find_files(struct binary *binary)
{
	const char *symfs = binary->search->symfs, *path = binary->path;
	bool is_file = *path == '/';

	if (symfs && is_file)
		try_file(binary, g_strconcat(symfs, path, NULL));
	if (symfs && may_add(binary))
		try_file(binary, g_strdup_printf("%s/%s", symfs, basename(path)));
	if (is_file && may_add(binary) && is_unchanged(binary))
		try_file(binary, g_strdup(path));
	try_copies(binary);
	if (is_build_id(binary->id))
		try_build_id_folders(binary);
	if (!binary->elf && is_file)
		try_file(binary, download(binary, FETCH_EXECUTABLE, binary->id));
	if (binary->elf && is_file)
		try_debug_files(binary);
}

static void read_segments(struct binary *binary)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(binary->elf, i, &header); i++) {
		if (header.p_type == PT_LOAD)
			g_array_append_val(binary->segments, header);
	}
}

static void read_symbols(struct binary *binary)
{
	struct symbol_table *table = &binary->table;

	if (!first_with(binary, has_symbols))
		download_debug_file(binary);
	elf_read_symbols(table, binary->elf, SHT_DYNSYM);
	/* "strip -x" and its like leave a short table, so every file's is read. */
	for (size_t i = 0, longest = 0; i < binary->files->len; i++) {
		GElf_Shdr header;

		if (elf_find_section(binary->files->pdata[i], ".symtab", &header) &&
		    header.sh_size > longest) {
			longest = header.sh_size;
			elf_read_symbols(table, binary->files->pdata[i], SHT_SYMTAB);
		}
	}
	binary->is_stripped = !first_with(binary, has_symbols) &&
			      !elf_read_debugdata(table, binary->elf) &&
			      !elf_read_go_table(table, binary->elf);
	symbol_table_sort(table);
	elf_read_stubs(table, binary->elf);
	if (binary->is_stripped && !strcmp(binary->path, "[vdso]"))
		elf_name_jump_targets(table, binary->elf);
}

static void end_file(void *elf)
{
	elf_end(elf);
}

static struct binary *create(const struct search_path *search, const char *path, const char *id)
{
	struct binary *binary = g_new0(struct binary, 1);

	binary->search = search;
	binary->path = g_strdup(path);
	binary->id = g_strdup(id);
	binary->files = g_ptr_array_new_with_free_func(end_file);
	binary->segments = g_array_new(false, false, sizeof(GElf_Phdr));
	return binary;
}

struct binary *binary_open(const struct search_path *search, const char *path, const char *id)
{
	struct binary *binary = create(search, path, id);

	find_files(binary);
	if (binary->elf) {
		read_segments(binary);
		read_symbols(binary);
	}
	return binary;
}

struct binary *binary_open_kernel(const struct search_path *search, const char *release,
				  const char *id)
{
	static const char *const places[][2] = { { DEBUG_FOLDER "/boot/vmlinux-", "" },
						 { DEBUG_FOLDER "/lib/modules/", "/vmlinux" },
						 { "/lib/modules/", "/build/vmlinux" },
						 { "/boot/vmlinux-", "" } };
	struct binary *binary = create(search, "vmlinux", id);

	/* It has hundreds of megabytes, and gives only lines, so it is not worth a download. */
	binary->asked_server = true;
	find_files(binary);
	for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
		try_file(binary, g_strconcat(places[i][0], release, places[i][1], NULL));
	elf_read_symbols(&binary->table, first_with(binary, has_symbols), SHT_SYMTAB);
	return binary;
}

void binary_close(struct binary *binary)
{
	dwarf_end(binary->dwarf);
	dwarf_end(binary->shared_dwarf);
	elf_end(binary->shared_file);
	symbol_table_clear(&binary->table);
	g_array_unref(binary->segments);
	g_ptr_array_unref(binary->files);
	free(binary->id);
	free(binary->path);
	free(binary);
}

bool binary_address_of(const struct binary *binary, uint64_t offset, uint64_t *address)
{
	for (size_t i = 0; i < binary->segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(binary->segments, GElf_Phdr, i);

		*address = offset - segment->p_offset + segment->p_vaddr;
		if (offset - segment->p_offset < segment->p_filesz)
			return true;
	}
	return false;
}

bool binary_offset_of(const struct binary *binary, uint64_t address, uint64_t *offset)
{
	for (size_t i = 0; i < binary->segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(binary->segments, GElf_Phdr, i);

		*offset = address - segment->p_vaddr + segment->p_offset;
		if (address - segment->p_vaddr < segment->p_filesz)
			return true;
	}
	return false;
}

/* Takes @path, which may be NULL. */
static Elf *open_shared(char *path, const char *id)
{
	Elf *elf = path ? elf_open(path) : NULL;

	free(path);
	if (elf && !elf_has_build_id(elf, id))
		g_clear_pointer(&elf, elf_end);
	return elf;
}

/* dwz moves what several programs have in common to one file, which .gnu_debugaltlink names. */
static void find_shared_dwarf(struct binary *binary)
{
	const char *symfs = binary->search->symfs, *name;
	g_autofree char *folder = g_path_get_dirname(binary->path);
	g_autofree char *path = NULL;
	char id[BUILD_ID_TEXT_SIZE];
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(binary->dwarf, &name, &bytes);
	Elf *elf;

	if (size <= 0)
		return;
	build_id_format(bytes, (size_t)size, id);
	path = *name == '/' ? g_strdup(name) : g_build_filename(folder, name, NULL);
	elf = symfs ? open_shared(g_strconcat(symfs, path, NULL), id) : NULL;
	elf = elf ?: open_shared(g_strdup(path), id);
	elf = elf ?: open_shared(build_id_path(DEBUG_FOLDER, id, ".debug"), id);
	binary->shared_file = elf ?: open_shared(download(binary, FETCH_DEBUG_FILE, id), id);
	binary->shared_dwarf = dwarf_begin_elf(binary->shared_file, DWARF_C_READ, NULL);
	if (binary->shared_dwarf)
		dwarf_setalt(binary->dwarf, binary->shared_dwarf);
}

static bool has_debug_frames(Elf *elf)
{
	return elf_has_section(elf, ".debug_frame") || elf_has_section(elf, ".zdebug_frame");
}

Dwarf *binary_dwarf(struct binary *binary)
{
	Elf *elf;

	if (binary->looked_for_dwarf)
		return binary->dwarf;
	binary->looked_for_dwarf = true;
	if (!first_with(binary, elf_has_dwarf))
		download_debug_file(binary);
	elf = first_with(binary, elf_has_dwarf) ?: first_with(binary, has_debug_frames);
	binary->dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
	if (binary->dwarf)
		find_shared_dwarf(binary);
	return binary->dwarf;
}

// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <elfutils/libdwelf.h>
#include <glib.h>
#include <lzma.h>

#include "util/debug-file.h"

char *build_id_path(const char *folder, const char *id, const char *suffix)
{
	return g_strdup_printf("%s/.build-id/%.2s/%s%s", folder, id, id + strnlen(id, 2), suffix);
}

/* With no build id, the checksum in .gnu_debuglink tells whether it is of the same build. */
static bool belongs(const char *path, const char *id, uint32_t checksum)
{
	Elf *elf = elf_open(path);
	bool good = elf_has_section(elf, ".symtab") || elf_has_dwarf(elf);

	if (good && is_build_id(id)) {
		good = elf_has_build_id(elf, id);
	} else if (good) {
		size_t size;
		const char *bytes = elf_rawfile(elf, &size);

		good = bytes && lzma_crc32((const uint8_t *)bytes, size, 0) == checksum;
	}
	elf_end(elf);
	return good;
}

char *debug_file_find(Elf *elf, const char *root, const char *path)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(free);
	g_autofree char *debug = g_strconcat(root, DEBUG_FOLDER, NULL);
	g_autofree char *folder = g_path_get_dirname(path);
	GElf_Word checksum = 0;
	const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
	char id[BUILD_ID_TEXT_SIZE];

	build_id_of(elf, id);
	if (is_build_id(id))
		g_ptr_array_add(paths, build_id_path(debug, id, ".debug"));
	if (link && !strchr(link, '/')) {
		g_ptr_array_add(paths, g_strdup_printf("%s%s/%s", root, folder, link));
		g_ptr_array_add(paths, g_strdup_printf("%s%s/.debug/%s", root, folder, link));
		g_ptr_array_add(paths, g_strdup_printf("%s%s/%s", debug, folder, link));
	}
	/* perf also tries these, for distributions that name no file in the program. */
	if (is_build_id(id)) {
		g_ptr_array_add(paths, g_strdup_printf("%s%s.debug", debug, path));
		g_ptr_array_add(paths, g_strdup_printf("%s%s", debug, path));
		g_ptr_array_add(paths,
				g_strdup_printf("%s%s/.debug/%s", root, folder, basename(path)));
		g_ptr_array_add(paths, g_strdup_printf("%s%s.debug", root, path));
	}
	for (size_t i = 0; i < paths->len; i++) {
		if (belongs(paths->pdata[i], id, checksum))
			return g_strdup(paths->pdata[i]);
	}
	return NULL;
}

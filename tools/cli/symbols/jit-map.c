// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sidecar/format.h"
#include "symbols/address-space.h"
#include "symbols/jit-map.h"

struct jit_symbol {
	struct mapping mapping; /* first, so that a pointer to it is also one to this struct */
	struct symbol symbol;
	char name[];
};

struct jit_map {
	GPtrArray *symbols;
	/* The file has no times. Where code has replaced other code, the later line counts. */
	struct address_space space;
};

/* @line is "START SIZE NAME", with hexadecimal numbers. */
static void take_line(struct jit_map *map, char *line)
{
	uint64_t start = strtoull(line, &line, 16), length = strtoull(line, &line, 16);
	struct jit_symbol *symbol;
	size_t size;

	if (!g_ascii_isspace(*line) || !*g_strstrip(line))
		return;
	size = strlen(line) + 1;
	symbol = g_malloc0(sizeof(*symbol) + size);
	symbol->mapping = (struct mapping){ .start = start, .length = length };
	symbol->symbol.name = memcpy(symbol->name, line, size);
	g_ptr_array_add(map->symbols, symbol);
	address_space_add(&map->space, &symbol->mapping);
}

static FILE *open_map(const char *root, const char *folder, uint32_t pid)
{
	g_autofree char *path = root ? g_strdup_printf("%s%s/" SIDECAR_JIT_MAP, root, folder, pid) :
				       NULL;
	int fd = path ? open_regular(path) : -1;
	struct stat status;

	if (fd < 0)
		return NULL;
	/* Anybody can write to our /tmp, so as in perf, a file there must be root's or ours. */
	if (*root || !geteuid() ||
	    (!fstat(fd, &status) && (!status.st_uid || status.st_uid == geteuid())))
		return fdopen(fd, "r");
	close(fd);
	return NULL;
}

struct jit_map *jit_map_read(const struct search_path *search, uint32_t pid)
{
	FILE *file = open_map(search->symfs, "/tmp", pid) ?: open_map(search->symfs, "", pid);
	g_autofree char *line = NULL;
	struct jit_map *map;
	size_t size = 0;

	file = file ?: open_map(search->side_folder, "", pid) ?: open_map("", "/tmp", pid);
	if (!file)
		return NULL;
	map = g_new0(struct jit_map, 1);
	map->symbols = g_ptr_array_new_with_free_func(free);
	while (getline(&line, &size, file) > 0)
		take_line(map, line);
	fclose(file);
	return map;
}

struct symbol *jit_map_find(const struct jit_map *map, uint64_t address)
{
	struct jit_symbol *found = (struct jit_symbol *)address_space_find(&map->space, address);

	return found ? &found->symbol : NULL;
}

void jit_map_destroy(struct jit_map *map)
{
	address_space_clear(&map->space);
	g_ptr_array_unref(map->symbols);
	free(map);
}

// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "record/probe-file.h"
#include "util/message.h"

static bool is_file(const char *path)
{
	return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* The loader tells its folders, with LD_LIBRARY_PATH. Loading the library would run its code. */
static char *find_library(const char *name)
{
	void *self = dlopen(NULL, RTLD_LAZY);
	g_autofree Dl_serinfo *folders = NULL;
	Dl_serinfo size;

	if (!self || dlinfo(self, RTLD_DI_SERINFOSIZE, &size))
		return NULL;
	folders = g_malloc0(size.dls_size);
	folders->dls_size = size.dls_size;
	folders->dls_cnt = size.dls_cnt;
	if (dlinfo(self, RTLD_DI_SERINFO, folders))
		return NULL;
	for (unsigned int i = 0; i < folders->dls_cnt; i++) {
		const Dl_serpath *folder = (const Dl_serpath *)folders->dls_serpath + i;
		char *path = g_build_filename(folder->dls_name, name, NULL);

		if (is_file(path))
			return path;
		free(path);
	}
	return NULL;
}

static bool is_module(const char *name)
{
	g_autofree char *path = g_strdelimit(g_strdup_printf("/sys/module/%s/initstate", name), "-",
					     '_');

	return is_file(path);
}

static const char *split_bare_name(const char *place, const char *colon, char **path, char **module)
{
	g_autofree char *name = g_strndup(place, (size_t)(colon - place));

	if (is_file(name))
		*path = g_strconcat("./", name, NULL);
	else if (is_module(name))
		*module = g_strdup(name);
	else
		*path = strstr(name, ".so") ? find_library(name) : g_find_program_in_path(name);
	if (*path || *module)
		return colon + 1;
	if (colon[1] == ':')
		complain("a probe in a program is PATH:SYMBOL, as in ./program:%s", place);
	else
		complain(
			"cannot probe %s: it is no file here, no loaded module, and not in PATH or the folders of libraries; give its path",
			name);
	return NULL;
}

const char *probe_file_split(const char *place, char **path, char **module)
{
	const char *first = strchr(place, ':');

	if (!first)
		return place;
	if (!memchr(place, '/', (size_t)(first - place)))
		return split_bare_name(place, first, path, module);
	/* Both the path and the function may have colons, so the path is the first that exists. */
	for (const char *colon = first; colon; colon = strchr(colon + 1, ':')) {
		*path = g_strndup(place, (size_t)(colon - place));
		if (is_file(*path))
			return colon + 1;
		free(*path);
	}
	*path = g_strndup(place, (size_t)(first - place));
	return first + 1;
}

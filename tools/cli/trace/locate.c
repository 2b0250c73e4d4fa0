// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <glib.h>

#include "trace/locate.h"
#include "trace/packet.h"
#include "trace/stored-manifest.h"
#include "util/message.h"

/* The deepest that LTTng puts a trace is HOST/SESSION/archives/CHUNK/kernel. */
#define DEPTH_MAX 5
#define HEAD_SIZE 16384

static size_t read_head(const char *path, char head[HEAD_SIZE])
{
	FILE *file = fopen(path, "re");
	size_t size = file ? fread(head, 1, HEAD_SIZE, file) : 0;

	if (file)
		fclose(file);
	return size;
}

static void complain_of_file(const char *path, const struct stat *status)
{
	static const struct {
		const char *magic, *what;
	} formats[] = {
		{ "PERFILE2", "a recording by perf, which perf report reads" },
		{ "\x17\x08\x44tracing", "a recording by trace-cmd, which trace-cmd report reads" },
		{ "\x57\x1d\xd1\x75", "one file of a trace" },
		{ "\xc1\x1f\xfc\xc1", "one file of a trace" },
		{ "/* CTF", "one file of a trace" },
		{ "\x1e{", "one file of a trace" },
		{ "\x1f\x8b", "a compressed file" },
	};
	const char *what = "a file";
	char head[HEAD_SIZE];
	size_t size = S_ISREG(status->st_mode) ? read_head(path, head) : 0;

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		size_t length = strlen(formats[i].magic);

		if (size >= length && !memcmp(head, formats[i].magic, length))
			what = formats[i].what;
	}
	complain("%s is %s; name the folder of a CTF trace", path, what);
}

static bool holds_stream(const char *folder)
{
	DIR *stream = opendir(folder);
	const struct dirent *entry;
	bool found = false;

	while (stream && !found && (entry = readdir(stream))) {
		char *path = g_build_filename(folder, entry->d_name, NULL);
		struct packet first;

		found = stream_name_cpu(entry->d_name) &&
			g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
			packet_read_first(path, &first);
		free(path);
	}
	if (stream)
		closedir(stream);
	return found;
}

/*
 * Tells whether a folder has a manifest or a stream, and so was a trace even if its metadata is
 * gone.
 */
static bool has_trace_leftovers(const char *folder)
{
	char *manifest = stored_manifest_find(folder);
	bool found = manifest || holds_stream(folder);

	free(manifest);
	return found;
}

/* CTF 1.8 has `domain = "kernel"`, and CTF 2 has `"domain": "kernel"`, with any spacing. */
static bool names_domain(const char *head, size_t size, const char *domain)
{
	g_autofree char *pattern = g_strdup_printf("domain\"?\\s*[=:]\\s*\"%s\"", domain);
	GRegex *regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	bool found = g_regex_match_full(regex, head, (gssize)size, 0, 0, NULL, NULL);

	g_regex_unref(regex);
	return found;
}

/* Adds @folder to one of the lists if it is a trace. */
static bool classify(const char *folder, GPtrArray *kernel, GPtrArray *others)
{
	char *metadata = g_build_filename(folder, "metadata", NULL);
	bool found = g_file_test(metadata, G_FILE_TEST_IS_REGULAR);

	if (found) {
		char head[HEAD_SIZE];
		size_t size = read_head(metadata, head);
		/* Metadata that names no domain may be what is left of a kernel trace's. */
		bool foreign = !names_domain(head, size, "kernel") &&
			       (names_domain(head, size, "ust") || !has_trace_leftovers(folder));

		g_ptr_array_add(foreign ? others : kernel, g_strdup(folder));
	} else if (has_trace_leftovers(folder)) {
		/*
		 * List a run whose metadata is gone, so that it is refused and not silently left
		 * out of its set.
		 */
		g_ptr_array_add(kernel, g_strdup(folder));
		found = true;
	}
	free(metadata);
	return found;
}

static void add_subfolders(const char *folder, GPtrArray *found)
{
	const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
	DIR *stream = opendir(folder);
	const struct dirent *entry;

	if (!stream)
		return;
	while ((entry = readdir(stream))) {
		struct stat status;

		if (entry->d_name[0] != '.' && !fstatat(dirfd(stream), entry->d_name, &status, 0) &&
		    S_ISDIR(status.st_mode))
			g_ptr_array_add(found,
					g_strdup_printf("%s%s%s", folder, slash, entry->d_name));
	}
	closedir(stream);
}

static int compare_paths(const void *a, const void *b, void *context)
{
	(void)context;
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

bool locate_traces(const char *path, GPtrArray *folders)
{
	GPtrArray *level, *kernel, *others, *chosen;
	struct stat status;
	bool found;

	if (stat(path, &status) || access(path, R_OK)) {
		complain("cannot read %s: %s", path, strerror(errno));
		return false;
	}
	if (!S_ISDIR(status.st_mode)) {
		complain_of_file(path, &status);
		return false;
	}
	level = g_ptr_array_new_with_free_func(free);
	kernel = g_ptr_array_new_with_free_func(free);
	others = g_ptr_array_new_with_free_func(free);
	g_ptr_array_add(level, g_strdup(path));
	for (int depth = 0; level->len; depth++) {
		GPtrArray *next = g_ptr_array_new_with_free_func(free);

		for (size_t i = 0; i < level->len; i++) {
			if (!classify(level->pdata[i], kernel, others) && depth < DEPTH_MAX)
				add_subfolders(level->pdata[i], next);
		}
		g_ptr_array_unref(level);
		level = next;
	}
	g_ptr_array_unref(level);
	chosen = kernel->len ? kernel : others;
	found = chosen->len;
	g_ptr_array_sort_with_data(chosen, compare_paths, NULL);
	for (size_t i = 0; i < chosen->len; i++)
		g_ptr_array_add(folders, g_strdup(chosen->pdata[i]));
	if (!found)
		complain("%s holds no CTF trace: no file called metadata is in it or below it",
			 path);
	g_ptr_array_unref(kernel);
	g_ptr_array_unref(others);
	return found;
}

char *locate_trace(const char *path)
{
	GPtrArray *folders = g_ptr_array_new_with_free_func(free);
	char *folder = NULL;

	if (!locate_traces(path, folders)) {
		g_ptr_array_unref(folders);
		return NULL;
	}
	if (folders->len == 1) {
		folder = g_strdup(folders->pdata[0]);
	} else {
		complain("%s holds %u traces; name one of them:", path, folders->len);
		for (size_t i = 0; i < folders->len; i++)
			complain("  %s", (char *)folders->pdata[i]);
	}
	g_ptr_array_unref(folders);
	return folder;
}

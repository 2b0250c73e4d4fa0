// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/locate.h"
#include "trace/packet.h"
#include "trace/stored-manifest.h"

/* A relay daemon's archived chunk is at HOST/SESSION/archives/CHUNK/kernel. */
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
		{ "\x1f\x8b", "a compressed file" },
	};
	const char *what = "a file";
	char head[HEAD_SIZE];
	size_t size = S_ISREG(status->st_mode) ? read_head(path, head) : 0;

	for (size_t i = 0; i < COUNT_OF(formats); i++) {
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
		char *path = format_text("%s/%s", folder, entry->d_name);
		struct packet first;

		found = stream_name_cpu(entry->d_name) && is_file(path) &&
			packet_read_first(path, &first);
		free(path);
	}
	if (stream)
		closedir(stream);
	return found;
}

/* Whether something but its metadata shows that a folder was a trace. */
static bool is_remains(const char *folder)
{
	char *manifest = stored_manifest_find(folder);
	bool found = manifest || holds_stream(folder);

	free(manifest);
	return found;
}

/* Adds @folder to one of the lists if it is a trace. */
static bool classify(const char *folder, struct list *kernel, struct list *others)
{
	static const char kernel_domain[] = "domain = \"kernel\"";
	static const char ust_domain[] = "domain = \"ust\"";
	char *metadata = format_text("%s/metadata", folder);
	bool found = is_file(metadata);

	if (found) {
		char head[HEAD_SIZE];
		size_t size = read_head(metadata, head);
		/* Metadata that names no domain may be what is left of a kernel trace's. */
		bool foreign = !memmem(head, size, kernel_domain, strlen(kernel_domain)) &&
			       (memmem(head, size, ust_domain, strlen(ust_domain)) ||
				!is_remains(folder));

		list_add(foreign ? others : kernel, copy_text(folder));
	} else if (is_remains(folder)) {
		/* A run whose metadata is gone must be refused, and not drop out of its set. */
		list_add(kernel, copy_text(folder));
		found = true;
	}
	free(metadata);
	return found;
}

static void add_subfolders(const char *folder, struct list *found)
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
			list_add(found, format_text("%s%s%s", folder, slash, entry->d_name));
	}
	closedir(stream);
}

static int compare_paths(const void *a, const void *b, void *context)
{
	(void)context;
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

bool locate_traces(const char *path, struct list *folders)
{
	struct list level = {}, kernel = {}, others = {};
	struct list *chosen;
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
	list_add(&level, copy_text(path));
	for (int depth = 0; level.count; depth++) {
		struct list next = {};

		for (size_t i = 0; i < level.count; i++) {
			if (!classify(level.items[i], &kernel, &others) && depth < DEPTH_MAX)
				add_subfolders(level.items[i], &next);
		}
		list_clear(&level, free);
		level = next;
	}
	chosen = kernel.count ? &kernel : &others;
	found = chosen->count;
	list_sort(chosen, compare_paths, NULL);
	for (size_t i = 0; i < chosen->count; i++)
		list_add(folders, copy_text(chosen->items[i]));
	if (!found)
		complain("%s holds no CTF trace: no file called metadata is in it or below it",
			 path);
	list_clear(&kernel, free);
	list_clear(&others, free);
	return found;
}

char *locate_trace(const char *path)
{
	struct list folders = {};
	char *folder = NULL;

	if (!locate_traces(path, &folders))
		return NULL;
	if (folders.count == 1) {
		folder = copy_text(folders.items[0]);
	} else {
		complain("%s holds %zu traces; name one of them:", path, folders.count);
		for (size_t i = 0; i < folders.count; i++)
			complain("  %s", (char *)folders.items[i]);
	}
	list_clear(&folders, free);
	return folder;
}

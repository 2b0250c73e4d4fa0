// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <glib.h>
#include <json-c/json.h>

#include "sidecar/format.h"
#include "sidecar/writer.h"
#include "trace/packet.h"
#include "trace/stored-manifest.h"
#include "util/message.h"
#include "util/text.h"

#define MANIFEST_VERSION 1

/* A snapshot's manifest is named after its folder, and is kept beside the other snapshots'. */
char *stored_manifest_find(const char *trace)
{
	char *path = g_strdup_printf("%s/" SIDECAR_FOLDER "/manifest.json", trace), *real;

	if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return path;
	free(path);
	real = realpath(trace, NULL);
	path = g_strdup_printf("%s/../" SIDECAR_FOLDER "/manifest-%s.json", trace,
			       basename(real ?: trace));
	free(real);
	if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return path;
	free(path);
	return NULL;
}

static void check_file(struct stored_manifest *manifest, const char *trace, const char *name,
		       uint64_t written, GPtrArray *notes)
{
	char *path = g_build_filename(trace, name, NULL);
	const char *cpu = stream_name_cpu(name);
	struct stat status;
	bool exists = !stat(path, &status) && S_ISREG(status.st_mode);
	uint64_t size = exists ? (uint64_t)status.st_size : 0;
	char *what;

	free(path);
	/* Until the recording has ended, a stream may have grown since it was listed. */
	if (exists && (size == written || (size > written && !manifest->complete)))
		return;
	what = cpu ? g_strdup_printf("%s, the stream of CPU %s,", name, cpu) : g_strdup(name);
	if (!size)
		add_note(notes, "The file %s is %s. Nothing that it held is counted.", what,
			 exists ? "empty" : "missing");
	else
		add_note(notes,
			 "The file %s has %" PRIu64 " bytes, where %" PRIu64 " were written: %s.",
			 what, size, written,
			 size < written ? "its end is missing" : "it has been changed");
	if (size < written)
		g_ptr_array_add(manifest->shortened, g_strdup(name));
	manifest->differs |= written || size || !manifest->complete;
	manifest->lacks_stream |= cpu && written && !size;
	free(what);
}

/* Undoes the recorder's printable(), or the report would escape the word a second time. */
static char *unescape(const char *word)
{
	char *text = g_strdup(word), *end = text;

	while (*word) {
		if (!strncmp(word, "\\x", 2) && isxdigit((uint8_t)word[2]) &&
		    isxdigit((uint8_t)word[3])) {
			*end++ = (char)strtoul((char[]){ word[2], word[3], '\0' }, NULL, 16);
			word += 4;
			continue;
		}
		word += !strncmp(word, "\\\\", 2);
		*end++ = *word++;
	}
	*end = '\0';
	return text;
}

static char *quote(const char *word)
{
	char *text = g_malloc0_n(5 * strlen(word) + 3, 1), *end = text;
	bool plain = *word;

	for (const char *at = word; *at; at++)
		plain &= isalnum((uint8_t)*at) || strchr("%+,-./:=@_", *at);
	end = stpcpy(end, plain ? "" : "'");
	for (; *word; word++)
		end = *word == '\'' ? stpcpy(end, "'\"'\"'") : mempcpy(end, word, 1);
	stpcpy(end, plain ? "" : "'");
	return text;
}

static char *read_options(struct json_object *options)
{
	GPtrArray *words;
	char *line;

	if (!json_object_is_type(options, json_type_array))
		return NULL;
	words = g_ptr_array_new_with_free_func(free);
	for (size_t i = 0; i < json_object_array_length(options); i++) {
		char *word = unescape(
			json_object_get_string(json_object_array_get_idx(options, i)) ?: "");

		g_ptr_array_add(words, quote(word));
		free(word);
	}
	line = join_texts(words, " ");
	g_ptr_array_unref(words);
	return line;
}

static void read_firing(struct stored_manifest *manifest, struct json_object *firing)
{
	static const char *const subjects[] = { "call", "span", "function" };

	for (size_t i = 0; !manifest->fired_by.name && i < G_N_ELEMENTS(subjects); i++) {
		const char *name =
			json_object_get_string(json_object_object_get(firing, subjects[i]));

		manifest->fired_by.subject = subjects[i];
		manifest->fired_by.name = name ? unescape(name) : NULL;
	}
	manifest->fired_by.tid = json_object_get_int(json_object_object_get(firing, "tid"));
	manifest->fired_by.time = json_object_get_uint64(json_object_object_get(firing, "time"));
}

static GHashTable *read_cgroups(struct json_object *cgroups)
{
	struct json_object_iterator at, end;
	GHashTable *paths;

	if (!json_object_is_type(cgroups, json_type_object))
		return NULL;
	paths = g_hash_table_new_full(NULL, NULL, NULL, free);
	end = json_object_iter_end(cgroups);
	for (at = json_object_iter_begin(cgroups); !json_object_iter_equal(&at, &end);
	     json_object_iter_next(&at)) {
		uint32_t id = (uint32_t)strtoul(json_object_iter_peek_name(&at), NULL, 10);
		const char *path = json_object_get_string(json_object_iter_peek_value(&at));

		g_hash_table_insert(paths, GUINT_TO_POINTER(id), unescape(path ?: ""));
	}
	return paths;
}

static void read_side_sizes(struct stored_manifest *manifest, struct json_object *files)
{
	manifest->mappings_size =
		json_object_get_uint64(json_object_object_get(files, SIDECAR_MAPPINGS));
	manifest->kernel_symbols_size =
		json_object_get_uint64(json_object_object_get(files, SIDECAR_KERNEL_SYMBOLS));
}

void stored_manifest_read(struct stored_manifest *manifest, const char *trace, GPtrArray *notes)
{
	char *path = stored_manifest_find(trace);
	struct json_object *all = path ? json_object_from_file(path) : NULL;
	struct json_object *files = json_object_object_get(all, "files");
	int version = json_object_get_int(json_object_object_get(all, "format"));

	manifest->shortened = g_ptr_array_new_with_free_func(free);
	if (version == MANIFEST_VERSION && json_object_is_type(files, json_type_object)) {
		struct json_object_iterator at = json_object_iter_begin(files);
		struct json_object_iterator end = json_object_iter_end(files);

		manifest->present = true;
		manifest->complete =
			json_object_get_boolean(json_object_object_get(all, "complete"));
		manifest->options = read_options(json_object_object_get(all, "options"));
		read_firing(manifest, json_object_object_get(all, "fired_by"));
		manifest->cgroups = read_cgroups(json_object_object_get(all, "cgroups"));
		read_side_sizes(manifest, json_object_object_get(all, "side_files"));
		for (; !json_object_iter_equal(&at, &end); json_object_iter_next(&at))
			check_file(manifest, trace, json_object_iter_peek_name(&at),
				   json_object_get_uint64(json_object_iter_peek_value(&at)), notes);
	} else if (path) {
		manifest->differs = true;
		add_note(notes, "The side file %s is %s, so nothing shows that the trace is whole.",
			 basename(path),
			 version > MANIFEST_VERSION ? "from a later release" : "damaged");
	}
	json_object_put(all);
	free(path);
}

void stored_manifest_clear(struct stored_manifest *manifest)
{
	g_ptr_array_unref(manifest->shortened);
	free(manifest->options);
	free(manifest->fired_by.name);
	g_clear_pointer(&manifest->cgroups, g_hash_table_unref);
}

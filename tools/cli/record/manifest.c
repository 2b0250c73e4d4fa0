// SPDX-License-Identifier: MIT
#include <stdint.h>
#include <stdlib.h>

#include <glib.h>
#include <json-c/json.h>
#include <tallytrace.h>

#include "record/condition.h"
#include "record/manifest.h"
#include "sidecar/format.h"
#include "util/json-put.h"
#include "util/memory.h"
#include "util/text.h"

#define FORMAT 1

static int add_file(const char *name, uint64_t size, void *files)
{
	json_put(files, name, json_object_new_uint64(size));
	return 0;
}

/* These files are lines of text, so only a stored size can show a cut between two lines. */
static struct json_object *list_side_files(const struct sidecar *sidecar)
{
	static const char *const names[] = { SIDECAR_MAPPINGS, SIDECAR_KERNEL_SYMBOLS };
	struct json_object *files = must(json_object_new_object());

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		uint64_t size = sidecar_size(sidecar, names[i]);

		if (size)
			add_file(names[i], size, files);
	}
	return files;
}

/* An argument may hold any bytes and JSON only UTF-8, so each is escaped. */
static struct json_object *list_options(char *const *options)
{
	struct json_object *array = must(json_object_new_array());

	for (; *options; options++) {
		char *text = printable(*options);

		must(json_object_array_add(array, must(json_object_new_string(text))) ? NULL :
											text);
		free(text);
	}
	return array;
}

/* A path may hold any bytes too. */
static int add_cgroup(const char *line, void *cgroups)
{
	char *path, *id = g_strdup_printf("%u", (uint32_t)strtoull(line, &path, 10));

	path = printable(path + 1);
	json_put(cgroups, id, json_object_new_string(path));
	free(path);
	free(id);
	return 0;
}

/* If they cannot be listed, the report notes those whose paths it lacks. */
static struct json_object *list_cgroups(void)
{
	struct json_object *cgroups = must(json_object_new_object());

	tallytrace_list(TALLYTRACE_LIST_CGROUPS, add_cgroup, cgroups);
	return cgroups;
}

static struct json_object *describe(const struct firing *firing)
{
	struct json_object *object = must(json_object_new_object());
	char *name = printable(firing->name);

	json_put(object, subject_names[firing->subject], json_object_new_string(name));
	free(name);
	json_put(object, "tid", json_object_new_int64(firing->tid));
	json_put(object, "cpu", json_object_new_int64(firing->cpu));
	json_put(object, "time", json_object_new_int64(firing->time));
	return object;
}

int manifest_store(const struct manifest *manifest, struct sidecar *sidecar)
{
	struct json_object *all = must(json_object_new_object());
	struct json_object *files = must(json_object_new_object());
	const char *text;
	int error;

	json_put(all, "format", json_object_new_int(FORMAT));
	json_put(all, "complete", json_object_new_boolean(manifest->complete));
	json_put(all, "options", list_options(manifest->options));
	json_put(all, "files", files);
	if (manifest->session)
		tallytrace_session_files(manifest->session, add_file, files);
	json_put(all, "side_files", list_side_files(sidecar));
	json_put(all, "cgroups", list_cgroups());
	if (manifest->fired_by)
		json_put(all, "fired_by", describe(manifest->fired_by));
	text = json_object_to_json_string_ext(all, JSON_C_TO_STRING_PRETTY |
							   JSON_C_TO_STRING_NOSLASHESCAPE);
	error = sidecar_store_manifest(sidecar, manifest->snapshot, must((char *)text),
				       manifest->complete);
	json_object_put(all);
	return error;
}

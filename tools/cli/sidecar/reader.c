// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>
#include <json-c/json.h>

#include "sidecar/format.h"
#include "sidecar/reader.h"
#include "sidecar/writer.h"
#include "util/message.h"

static char *find_info(struct side_files *side, const char *trace)
{
	static const char *const levels[] = { "", "../", "../../" };

	for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
		char *folder = g_strdup_printf("%s/%s" SIDECAR_FOLDER, trace, levels[i]);
		char *info = g_strdup_printf("%s/" SIDECAR_INFO, folder);

		if (g_file_test(info, G_FILE_TEST_IS_REGULAR)) {
			side->folder = folder;
			return info;
		}
		free(info);
		free(folder);
	}
	return NULL;
}

static bool is_unfinished(const struct side_files *side, const char *trace)
{
	char *real = realpath(trace, NULL);
	char *whole = g_strdup_printf("%s/" SIDECAR_UNFINISHED, side->folder);
	char *snapshot = g_strdup_printf("%s-%s", whole, basename(real ?: trace));
	bool found = g_file_test(whole, G_FILE_TEST_IS_REGULAR) ||
		     g_file_test(snapshot, G_FILE_TEST_IS_REGULAR);

	free(snapshot);
	free(whole);
	free(real);
	return found;
}

static bool has_flag(const struct side_files *side, const char *key)
{
	return json_object_get_boolean(json_object_object_get(side->info, key));
}

void side_files_read(struct side_files *side, const char *trace, GPtrArray *notes)
{
	char *path = find_info(side, trace);
	int version;

	if (!path)
		return;
	side->info = json_object_from_file(path);
	free(path);
	version = json_object_get_int(json_object_object_get(side->info, "format"));
	if (version >= 1 && version <= SIDECAR_VERSION) {
		side->followed =
			json_object_get_int(json_object_object_get(side->info, "followed"));
		side->pid_namespace = has_flag(side, "pid_namespace");
		side->all_calls = has_flag(side, "all_calls");
		side->mappings_pid_ns = json_object_get_uint64(
			json_object_object_get(side->info, "mappings_pid_ns"));
		side->cpus_left_out = has_flag(side, "cpus_left_out");
		if (side->cpus_left_out && side->followed)
			add_note(
				notes,
				"Only some CPUs were recorded (--cpu), so what the process did on the others is missing.");
		side->unfinished = is_unfinished(side, trace);
		return;
	}
	if (version < 1)
		add_note(notes, "The side file " SIDECAR_INFO
				" is damaged, so symbols and the calibration are missing.");
	else
		add_note(
			notes,
			"The side files have format %d and this release reads up to %d, so symbols and the calibration are missing.",
			version, SIDECAR_VERSION);
	side_files_clear(side);
}

void side_files_clear(struct side_files *side)
{
	json_object_put(side->info);
	free(side->folder);
	*side = (struct side_files){};
}

bool side_files_follow(const struct side_files *side, int32_t pid)
{
	struct json_object *others = json_object_object_get(side->info, "also_followed");
	size_t low = 0, high = json_object_is_type(others, json_type_array) ?
				       json_object_array_length(others) :
				       0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		int32_t other = json_object_get_int(json_object_array_get_idx(others, middle));

		if (other == pid)
			return true;
		if (other < pid)
			low = middle + 1;
		else
			high = middle;
	}
	return pid == side->followed;
}

FILE *side_files_open(const struct side_files *side, const char *name)
{
	char *path;
	FILE *file;

	if (!side->folder)
		return NULL;
	path = g_build_filename(side->folder, name, NULL);
	file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
	free(path);
	return file;
}

const char *side_files_sampler(const struct side_files *side, const char *event)
{
	struct json_object *samplers = json_object_object_get(side->info, "samplers");

	return json_object_get_string(json_object_object_get(samplers, event)) ?: event;
}

static const char *text_at(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

bool side_files_probe(const struct side_files *side, const char *event, struct probe_event *probe)
{
	struct json_object *stored =
		json_object_object_get(json_object_object_get(side->info, SIDECAR_PROBES), event);
	const char *role = text_at(stored, "role");

	*probe = (struct probe_event){ text_at(stored, "function"), text_at(stored, "path"),
				       !g_strcmp0(role, "entry") ? ROLE_ENTRY :
				       !g_strcmp0(role, "exit")	 ? ROLE_EXIT :
								   ROLE_HIT };
	return probe->function;
}

GPtrArray *side_files_probe_events(const struct side_files *side)
{
	struct json_object *probes = json_object_object_get(side->info, SIDECAR_PROBES);
	GPtrArray *events = g_ptr_array_new();

	if (!json_object_is_type(probes, json_type_object))
		return events;
	for (struct lh_entry *entry = lh_table_head(json_object_get_object(probes)); entry;
	     entry = lh_entry_next(entry)) {
		if (text_at(lh_entry_v(entry), "function"))
			g_ptr_array_add(events, lh_entry_k(entry));
	}
	return events;
}

// SPDX-License-Identifier: MIT
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "trace/input.h"
#include "trace/metadata.h"
#include "util/memory.h"
#include "util/message.h"

char *input_error_text(const struct bt_error *error)
{
	const char *text = "no reason given";
	char *reason;

	if (error && bt_error_get_cause_count(error))
		text = bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, 0));
	reason = g_strndup(text, strcspn(text, strchr(text, '=') ? ":\n" : "\n"));
	if (*reason && reason[strlen(reason) - 1] == '.')
		reason[strlen(reason) - 1] = '\0';
	if (error)
		bt_error_release(error);
	return reason;
}

static const struct bt_component_source *add_reader(struct input *input, const char *folder,
						    const struct bt_component_class_source *class)
{
	struct bt_value *parameters = must(bt_value_map_create());
	const struct bt_component_source *reader = NULL;
	struct bt_value *inputs;

	/* A graph is of no use after a failure, so each attempt gets a new one. */
	bt_graph_put_ref(input->graph);
	input->graph = must(bt_graph_create(0));
	if (bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) ||
	    bt_value_array_append_string_element(inputs, folder) ||
	    bt_graph_add_source_component(input->graph, class, "trace", parameters,
					  BT_LOGGING_LEVEL_NONE, &reader))
		reader = NULL;
	bt_value_put_ref(parameters);
	return reader;
}

/* If it cannot parse the metadata, the library may say only that it cannot create the trace. */
static bool blames_metadata(const char *reason)
{
	return strcasestr(reason, "metadata") || strstr(reason, "Cannot create trace for");
}

static const struct bt_component_source *add_salvaged(struct input *input, const char *folder,
						      const char *metadata,
						      const struct bt_component_class_source *class)
{
	const struct bt_component_source *reader = NULL;
	struct salvage *salvage = &input->salvage;
	GPtrArray *notes = g_ptr_array_new_with_free_func(free);

	while (salvage_make(salvage, folder, metadata, notes)) {
		reader = add_reader(input, salvage->folder, class);
		bt_current_thread_clear_error();
		if (reader || salvage->whole_packets || !salvage->cut->len)
			break;
		/*
		 * For LTTng before 2.11, the library reads each stream's last packet as it opens
		 * the trace, and fails if that is cut. So try again without such packets.
		 */
		salvage_undo(salvage);
		g_ptr_array_set_size(notes, 0);
		salvage->whole_packets = true;
	}
	for (size_t i = 0; i < notes->len; i++)
		add_note(input->notes, "%s", (char *)notes->pdata[i]);
	g_ptr_array_unref(notes);
	return reader;
}

bool input_can_read_ctf_2(void)
{
	return bt_version_get_major() > 2 || bt_version_get_minor() >= 1;
}

/* Returns false after an error message. */
static bool check_format(const char *folder)
{
	enum metadata_format format = metadata_format(folder);

	if (format == METADATA_CTF_2_PACKETS) {
		complain(
			"cannot read %s: its file metadata has CTF 2 in packets, and libbabeltrace2 reads that format only as bare text",
			folder);
		return false;
	}
	if (format == METADATA_CTF_2 && !input_can_read_ctf_2()) {
		complain(
			"cannot read %s: CTF 2 needs libbabeltrace2 2.1 or later, and this machine has %u.%u.%u; read it elsewhere, or record with --trace-format=ctf-1.8",
			folder, bt_version_get_major(), bt_version_get_minor(),
			bt_version_get_patch());
		return false;
	}
	return true;
}

const struct bt_component_source *input_open(struct input *input, const char *folder,
					     const struct bt_component_class_source *class)
{
	const struct bt_component_source *reader = NULL;
	char *intact, *path, *reason = NULL;

	if (!check_format(folder))
		return NULL;
	intact = metadata_intact_part(folder);
	path = g_build_filename(folder, "metadata", NULL);
	if (!intact)
		reader = add_reader(input, folder, class);
	if (!intact && !reader)
		reason = input_error_text(bt_current_thread_take_error());
	if (!reader && (!intact || *intact))
		reader = add_salvaged(input, folder, intact, class);
	if (!reader && (!reason || blames_metadata(reason)))
		complain("cannot read %s: its file metadata is %s", folder,
			 g_file_test(path, G_FILE_TEST_IS_REGULAR) ?
				 "truncated, damaged or not CTF" :
				 "missing");
	else if (!reader)
		/* The parser of CTF 2 begins its messages with a place in the text. */
		complain("cannot read %s%s (libbabeltrace2: %s)", folder,
			 *reason == '[' ? ": its file metadata is damaged" : "", reason);
	free(reason);
	free(intact);
	free(path);
	return reader;
}

const struct bt_component_class_source *input_find_class(void)
{
	static const struct bt_plugin *plugin;

	bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
	if (!plugin &&
	    bt_plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin))
		return NULL;
	return bt_plugin_borrow_source_component_class_by_name_const(plugin, "fs");
}

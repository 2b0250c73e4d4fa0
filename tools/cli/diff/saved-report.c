// SPDX-License-Identifier: MIT
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>
#include <json-c/json.h>

#include "diff/saved-report.h"
#include "diff/sections.h"
#include "render/render.h"
#include "util/memory.h"
#include "util/message.h"
#include "util/text.h"

static struct json_object *parse(const char *path, const char *text, size_t size)
{
	size_t start = g_str_has_prefix(text, UTF8_MARK) ? strlen(UTF8_MARK) : 0, end;
	struct json_tokener *tokener = must(json_tokener_new());
	struct json_object *root = json_tokener_parse_ex(tokener, text + start,
							 (int)(size - start));
	enum json_tokener_error error = json_tokener_get_error(tokener);

	end = start + json_tokener_get_parse_end(tokener);
	json_tokener_free(tokener);
	if (error == json_tokener_continue)
		complain("%s is %s", path, size ? "cut off: its JSON does not end" : "empty");
	else if (!root)
		complain("%s is not JSON: %s at byte %zu", path, json_tokener_error_desc(error),
			 end);
	else if (end + strspn(text + end, " \t\r\n") < size)
		complain("%s holds more than one JSON document; give each run a file", path);
	else
		return root;
	json_object_put(root);
	return NULL;
}

static struct json_object *load(const char *path)
{
	struct json_object *root = NULL;
	GError *error = NULL;
	size_t size;
	char *text;

	if (!g_file_get_contents(path, &text, &size, &error)) {
		complain("%s", error->message);
		g_error_free(error);
		return NULL;
	}
	if (size > INT_MAX)
		complain("%s is over 2 GB; save fewer tables, with --table", path);
	else
		root = parse(path, text, size);
	free(text);
	return root;
}

static struct json_object *member(struct json_object *object, const char *key, json_type type)
{
	struct json_object *value = json_object_object_get(object, key);

	return json_object_is_type(value, type) ? value : NULL;
}

/* A value that is neither a number nor null becomes text, which the comparison refuses as a figure. */
static struct cell cell_of(struct json_object *value)
{
	struct cell cell;
	char *text;

	if (!value)
		return NO_CELL;
	if (json_object_is_type(value, json_type_int) ||
	    json_object_is_type(value, json_type_double))
		return real_cell(json_object_get_double(value));
	text = from_printable(json_object_get_string(value));
	cell = text_cell(text);
	free(text);
	return cell;
}

static void add_row(struct table *table, struct json_object *object)
{
	struct json_object_iterator at = json_object_iter_begin(object);
	struct json_object_iterator end = json_object_iter_end(object);

	table_row(table);
	for (; !json_object_iter_equal(&at, &end); json_object_iter_next(&at))
		table_put(table, STYLE_COUNT, cell_of(json_object_iter_peek_value(&at)), "%s",
			  json_object_iter_peek_name(&at));
}

static bool add_table(struct document *document, struct json_object *rows, const char *name,
		      const char *path)
{
	struct table *table = document_table(document, name, NULL);

	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		struct json_object *row = json_object_array_get_idx(rows, i);

		if (!member(row, "name", json_type_string)) {
			complain("%s: row %zu of %s has no name", path, i + 1, name);
			return false;
		}
		add_row(table, row);
	}
	return true;
}

static bool check_kind(struct json_object *root, const char *path)
{
	struct json_object *format = member(root, "format", json_type_int);
	struct json_object *about = member(root, "about", json_type_object);

	if (format && json_object_get_int(format) > JSON_FORMAT) {
		complain("%s has format %d, which only a newer tallytrace reads", path,
			 json_object_get_int(format));
		return false;
	}
	if (format && (member(about, "counters", json_type_string) ||
		       member(about, "duration", json_type_int)))
		return true;
	complain("%s is JSON, but not that of tallytrace report or tallytrace stat", path);
	return false;
}

static bool fill(struct document *document, struct json_object *root, const char *path)
{
	struct json_object *notes = member(root, "notes", json_type_array);

	add_row(&document->facts, member(root, "about", json_type_object));
	for (size_t i = 0; notes && i < json_object_array_length(notes); i++) {
		char *note = from_printable(
			json_object_get_string(json_object_array_get_idx(notes, i)) ?: "");

		document_note(document, note);
		free(note);
	}
	for (const struct section *section = &sections[SECTION_SUMMARY]; section->name; section++) {
		struct json_object *rows = member(root, section->name, json_type_array);

		if (rows && !add_table(document, rows, section->name, path))
			return false;
	}
	return true;
}

bool read_saved_report(struct document *document, const char *path)
{
	struct json_object *root = load(path);
	bool good = root && check_kind(root, path) && fill(document, root, path);

	json_object_put(root);
	return good;
}

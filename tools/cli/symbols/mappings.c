// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "sidecar/format.h"
#include "symbols/mappings.h"
#include "util/message.h"
#include "util/order.h"

/* The kernel adds this to the path of a file that has been removed or replaced. */
#define DELETED " (deleted)"
#define NEWLINE "\\012"

/* A line of the file of mappings. */
struct change {
	uint64_t time;
	enum {
		CHANGE_MAP,
		CHANGE_FORK,
		CHANGE_EXEC
	} kind;
	uint32_t line, pid;
	uint32_t source; /* a fork's parent, or a mapping's place among the mapped objects */
};

struct mappings {
	const struct side_files *side;
	GPtrArray *notes;
	GArray *mapped; /* of struct mapped_object */
	GArray *changes; /* of struct change: those that are still to come, the latest first */
	GHashTable *objects; /* a set of struct object */
	GHashTable *spaces; /* from each pid to its struct address_space */
	bool present;
};

static guint hash_object(const void *object)
{
	return g_str_hash(((const struct object *)object)->path);
}

static gboolean same_object(const void *a, const void *b)
{
	const struct object *first = a, *second = b;

	return !strcmp(first->id, second->id) && !strcmp(first->path, second->path);
}

static struct object *object_of(struct mappings *mappings, char *path, char *id)
{
	struct object key = { .path = path, .id = id };
	struct object *object = g_hash_table_lookup(mappings->objects, &key);

	if (!object) {
		object = g_malloc0(sizeof(key));
		object->path = g_strdup(path);
		object->id = g_strdup(id);
		g_hash_table_add(mappings->objects, object);
	}
	return object;
}

static struct address_space *space_of(struct mappings *mappings, uint32_t pid)
{
	struct address_space *space = g_hash_table_lookup(mappings->spaces, GUINT_TO_POINTER(pid));

	if (!space) {
		space = g_malloc0(sizeof(*space));
		g_hash_table_insert(mappings->spaces, GUINT_TO_POINTER(pid), space);
	}
	return space;
}

static uint64_t take_number(char **rest, int base)
{
	return strtoull(strsep(rest, " ") ?: "", NULL, base);
}

static bool read_mapping(struct mappings *mappings, uint32_t pid, char *rest)
{
	struct mapped_object mapped = { .pid = pid };
	char *id;

	mapped.mapping.start = take_number(&rest, 16);
	mapped.mapping.length = take_number(&rest, 16);
	mapped.offset = take_number(&rest, 16);
	id = strsep(&rest, " ");
	/* The id becomes part of a file's name. */
	if (!id || !rest || strchr(id, '/'))
		return false;
	if (g_str_has_suffix(rest, DELETED))
		rest[strlen(rest) - strlen(DELETED)] = '\0';
	if (strstr(rest, NEWLINE)) {
		g_autoptr(GString) path = g_string_new(rest);

		g_string_replace(path, NEWLINE, "\n", 0);
		memcpy(rest, path->str, path->len + 1);
	}
	mapped.object = object_of(mappings, rest, id);
	g_array_append_val(mappings->mapped, mapped);
	return true;
}

/* Returns how many records the line says were lost. */
static uint64_t read_change(struct mappings *mappings, char *rest)
{
	const char *kind = strsep(&rest, " ");
	struct change change = { .line = (uint32_t)mappings->changes->len };

	change.time = take_number(&rest, 10);
	if (!strcmp(kind, "lost"))
		return take_number(&rest, 10);
	change.pid = (uint32_t)take_number(&rest, 10);
	if (!strcmp(kind, "map")) {
		change.source = (uint32_t)mappings->mapped->len;
		if (!read_mapping(mappings, change.pid, rest))
			return 0;
	} else if (!strcmp(kind, "fork")) {
		change.kind = CHANGE_FORK;
		change.source = (uint32_t)take_number(&rest, 10);
	} else if (!strcmp(kind, "exec")) {
		change.kind = CHANGE_EXEC;
	} else {
		return 0;
	}
	g_array_append_val(mappings->changes, change);
	return 0;
}

static int compare_latest_first(const void *a, const void *b)
{
	const struct change *first = a, *second = b;

	return order(second->time, first->time) ?: order(second->line, first->line);
}

static void read_changes(struct mappings *mappings)
{
	FILE *file = side_files_open(mappings->side, SIDECAR_MAPPINGS);
	char *line = NULL;
	uint64_t lost = 0;
	size_t size = 0;
	ssize_t length;

	if (!file) {
		add_note(
			mappings->notes,
			"No mappings are stored with this trace, so samples of user code have no symbols.");
		return;
	}
	mappings->present = true;
	/* A last line with no newline was cut short, and is not used. */
	while ((length = getline(&line, &size, file)) > 0 && line[length - 1] == '\n') {
		line[length - 1] = '\0';
		lost += read_change(mappings, line);
	}
	if (length > 0 || (uint64_t)ftello(file) < mappings->side->mappings_size)
		add_note(mappings->notes,
			 "The side file " SIDECAR_MAPPINGS
			 " is truncated, so some symbols may be missing or wrong.");
	free(line);
	fclose(file);
	g_array_sort(mappings->changes, compare_latest_first);
	if (lost)
		add_note(mappings->notes,
			 "%" PRIu64
			 " records of mappings were lost, so some symbols may be missing or wrong.",
			 lost);
}

static const struct change *next_change(const struct mappings *mappings)
{
	return &g_array_index(mappings->changes, struct change, mappings->changes->len - 1);
}

static void apply_next_change(struct mappings *mappings)
{
	const struct change *change = next_change(mappings);
	struct address_space *space = space_of(mappings, change->pid);
	GArray *changes = mappings->changes;

	if (change->kind == CHANGE_MAP)
		address_space_add(space, &g_array_index(mappings->mapped, struct mapped_object,
							change->source)
						  .mapping);
	else if (change->kind == CHANGE_FORK)
		address_space_inherit(space, space_of(mappings, change->source));
	else
		address_space_clear(space);
	g_array_set_size(changes, changes->len - 1);
	if (!powerof2(changes->len))
		return;
	/* A GArray never shrinks, and the threads that come later can use what a copy frees. */
	mappings->changes = g_array_new(false, false, sizeof(*change));
	g_array_append_vals(mappings->changes, changes->data, changes->len);
	g_array_unref(changes);
}

const struct mapped_object *mappings_find(struct mappings *mappings, uint64_t time, uint32_t pid,
					  uint64_t address)
{
	while (mappings->changes->len && next_change(mappings)->time <= time)
		apply_next_change(mappings);
	return (const struct mapped_object *)address_space_find(space_of(mappings, pid), address);
}

static void destroy_object(void *item)
{
	struct object *object = item;

	free(object->path);
	free(object->id);
	free(object);
}

static void destroy_space(void *item)
{
	address_space_clear(item);
	free(item);
}

struct mappings *mappings_read(const struct side_files *side, GPtrArray *notes)
{
	struct mappings *mappings = g_new0(struct mappings, 1);

	mappings->side = side;
	mappings->notes = notes;
	mappings->mapped = g_array_new(false, false, sizeof(struct mapped_object));
	mappings->changes = g_array_new(false, false, sizeof(struct change));
	mappings->objects = g_hash_table_new_full(hash_object, same_object, destroy_object, NULL);
	mappings->spaces = g_hash_table_new_full(NULL, NULL, NULL, destroy_space);
	read_changes(mappings);
	return mappings;
}

bool mappings_are_present(const struct mappings *mappings)
{
	return mappings->present;
}

void mappings_destroy(struct mappings *mappings)
{
	if (!mappings)
		return;
	g_hash_table_unref(mappings->objects);
	g_hash_table_unref(mappings->spaces);
	g_array_unref(mappings->changes);
	g_array_unref(mappings->mapped);
	free(mappings);
}

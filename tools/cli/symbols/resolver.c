// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <glib.h>

#include "sidecar/format.h"
#include "symbols/address-space.h"
#include "symbols/resolver.h"
#include "symbols/symbol-table.h"
#include "util/message.h"
#include "util/order.h"

#define MODE_KERNEL	 0
#define UNKNOWN		 "[unknown]"
#define OBJECT_NOTES_MAX 5

struct object {
	char *path, *id;
	bool read;
	struct symbol_table table;
};

struct mapped_object {
	struct mapping mapping; /* first, so that a mapping leads to its object */
	uint64_t offset;
	struct object *object;
};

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

struct samples {
	const struct side *side;
	const struct stored_manifest *manifest;
	const char *symfs;
	GPtrArray *notes;
	bool kernel_read, changes_read, has_mappings;
	struct symbol_table kernel;
	/* Each process has several of both, so they are in arrays and not allocated one by one. */
	GArray *mapped; /* of struct mapped_object */
	GArray *changes; /* of struct change: those that are still to come, the latest first */
	GHashTable *objects; /* a set of struct object */
	GHashTable *spaces; /* from each pid to its struct address_space */
	GHashTable *hit_index; /* a set of @hits */
	GPtrArray *hits;
	uint64_t throttled, objects_missing, outside, unmapped;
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

static struct object *object_of(struct samples *samples, char *path, char *id)
{
	struct object key = { .path = path, .id = id };
	struct object *object = g_hash_table_lookup(samples->objects, &key);

	if (!object) {
		object = g_malloc0(sizeof(key));
		object->path = g_strdup(path);
		object->id = g_strdup(id);
		g_hash_table_add(samples->objects, object);
	}
	return object;
}

static struct address_space *space_of(struct samples *samples, uint32_t pid)
{
	struct address_space *space = g_hash_table_lookup(samples->spaces, GUINT_TO_POINTER(pid));

	if (!space) {
		space = g_malloc0(sizeof(*space));
		g_hash_table_insert(samples->spaces, GUINT_TO_POINTER(pid), space);
	}
	return space;
}

static uint64_t take_number(char **rest, int base)
{
	return strtoull(strsep(rest, " ") ?: "", NULL, base);
}

static bool read_mapping(struct samples *samples, char *rest)
{
	struct mapped_object mapped = {};
	char *id;

	mapped.mapping.start = take_number(&rest, 16);
	mapped.mapping.length = take_number(&rest, 16);
	mapped.offset = take_number(&rest, 16);
	id = strsep(&rest, " ");
	if (!id || !rest)
		return false;
	mapped.object = object_of(samples, rest, id);
	g_array_append_val(samples->mapped, mapped);
	return true;
}

/* Returns how many records the line says were lost. */
static uint64_t read_change(struct samples *samples, char *rest)
{
	const char *kind = strsep(&rest, " ");
	struct change change = { .line = (uint32_t)samples->changes->len };

	change.time = take_number(&rest, 10);
	if (!strcmp(kind, "lost"))
		return take_number(&rest, 10);
	change.pid = (uint32_t)take_number(&rest, 10);
	if (!strcmp(kind, "map")) {
		change.source = (uint32_t)samples->mapped->len;
		if (!read_mapping(samples, rest))
			return 0;
	} else if (!strcmp(kind, "fork")) {
		change.kind = CHANGE_FORK;
		change.source = (uint32_t)take_number(&rest, 10);
	} else if (!strcmp(kind, "exec")) {
		change.kind = CHANGE_EXEC;
	} else {
		return 0;
	}
	g_array_append_val(samples->changes, change);
	return 0;
}

static int compare_latest_first(const void *a, const void *b)
{
	const struct change *first = a, *second = b;

	return order(second->time, first->time) ?: order(second->line, first->line);
}

static void read_changes(struct samples *samples)
{
	FILE *file = side_open(samples->side, SIDECAR_MAPPINGS);
	char *line = NULL;
	uint64_t lost = 0;
	size_t size = 0;
	ssize_t length;

	samples->changes_read = true;
	if (!file) {
		add_note(
			samples->notes,
			"No mappings are stored with this trace, so samples of user code have no symbols.");
		return;
	}
	samples->has_mappings = true;
	/* A last line with no end was cut short. */
	while ((length = getline(&line, &size, file)) > 0 && line[length - 1] == '\n') {
		line[length - 1] = '\0';
		lost += read_change(samples, line);
	}
	if (length > 0 || (uint64_t)ftello(file) < samples->manifest->mappings_size)
		add_note(samples->notes, "The side file " SIDECAR_MAPPINGS
					 " is truncated, so some symbols may be missing or wrong.");
	free(line);
	fclose(file);
	g_array_sort(samples->changes, compare_latest_first);
	if (lost)
		add_note(samples->notes,
			 "%" PRIu64
			 " records of mappings were lost, so some symbols may be missing or wrong.",
			 lost);
}

static const struct change *next_change(const struct samples *samples)
{
	return &g_array_index(samples->changes, struct change, samples->changes->len - 1);
}

static void apply_next_change(struct samples *samples)
{
	const struct change *change = next_change(samples);
	struct address_space *space = space_of(samples, change->pid);
	GArray *changes = samples->changes;

	if (change->kind == CHANGE_MAP)
		address_space_add(space, &g_array_index(samples->mapped, struct mapped_object,
							change->source)
						  .mapping);
	else if (change->kind == CHANGE_FORK)
		address_space_inherit(space, space_of(samples, change->source));
	else
		address_space_clear(space);
	g_array_set_size(changes, changes->len - 1);
	if (!powerof2(changes->len))
		return;
	/* A GArray never shrinks, and the threads that come later can use what a copy frees. */
	samples->changes = g_array_new(false, false, sizeof(*change));
	g_array_append_vals(samples->changes, changes->data, changes->len);
	g_array_unref(changes);
}

static const struct mapped_object *find_mapping(struct samples *samples, uint64_t time,
						uint32_t pid, uint64_t address)
{
	if (!samples->changes_read)
		read_changes(samples);
	while (samples->changes->len && next_change(samples)->time <= time)
		apply_next_change(samples);
	return (const struct mapped_object *)address_space_find(space_of(samples, pid), address);
}

static bool is_anonymous(const struct object *object)
{
	return !strcmp(object->path, "//anon");
}

static void read_object(struct samples *samples, struct object *object)
{
	const char *problem;

	object->read = true;
	if (object->path[0] != '/' || is_anonymous(object))
		return;
	problem = symbol_table_read_elf(&object->table, object->path, object->id, samples->symfs);
	if (problem && samples->objects_missing++ < OBJECT_NOTES_MAX)
		add_note(samples->notes,
			 "No symbols for %s (build id %s): %s. --symfs names a folder to look in.",
			 object->path, object->id, problem);
}

static const struct symbol *resolve_user(struct samples *samples, const struct event *event,
					 int32_t pid, const char **object)
{
	uint64_t address = (uint64_t)event_number(event, SAMPLE_IP);
	const struct mapped_object *mapping;

	if (samples->side->mappings_pid_ns || samples->side->pid_namespace) {
		pid = event_pid_in(event, samples->side->mappings_pid_ns);
		samples->outside += pid == NO_TID;
	}
	mapping = find_mapping(samples, event->time, (uint32_t)pid, address);
	if (!mapping) {
		samples->unmapped += samples->has_mappings && pid != NO_TID;
		return NULL;
	}
	if (!mapping->object->read)
		read_object(samples, mapping->object);
	*object = is_anonymous(mapping->object) ? "[anonymous]" : basename(mapping->object->path);
	return symbol_at_offset(&mapping->object->table,
				address - mapping->mapping.start + mapping->offset);
}

static const struct symbol *resolve_kernel(struct samples *samples, const struct event *event,
					   const char **object)
{
	const struct symbol *symbol;

	if (!samples->kernel_read) {
		FILE *file = side_open(samples->side, SIDECAR_KERNEL_SYMBOLS);

		samples->kernel_read = true;
		if (file) {
			if (!symbol_table_read_kernel(&samples->kernel, file) ||
			    (uint64_t)ftello(file) < samples->manifest->kernel_symbols_size)
				add_note(samples->notes,
					 "The side file " SIDECAR_KERNEL_SYMBOLS
					 " is truncated, so some symbols may be missing or wrong.");
			fclose(file);
		} else {
			add_note(
				samples->notes,
				"The kernel's symbols are not stored with this trace: it has no side file " SIDECAR_KERNEL_SYMBOLS
				".");
		}
	}
	symbol = symbol_at_address(&samples->kernel, (uint64_t)event_number(event, SAMPLE_IP));
	*object = symbol && symbol->module ? symbol->module : "[kernel]";
	return symbol;
}

static int compare_names(const void *a, const void *b)
{
	const struct hit *first = a, *second = b;
	int result = strcmp(first->symbol, second->symbol) ?: strcmp(first->object, second->object);

	return result ?: strcmp(first->sampler, second->sampler);
}

static guint hash_hit(const void *hit)
{
	return g_str_hash(((const struct hit *)hit)->symbol);
}

static gboolean same_hit(const void *a, const void *b)
{
	return !compare_names(a, b);
}

void samples_add(struct samples *samples, const struct event *event, int32_t pid)
{
	const char *object = UNKNOWN;
	const struct symbol *symbol = event_number(event, SAMPLE_MODE) == MODE_KERNEL ?
					      resolve_kernel(samples, event, &object) :
					      resolve_user(samples, event, pid, &object);
	struct hit key = { .sampler = (char *)side_sampler(samples->side, event->type->name),
			   .object = (char *)object,
			   .symbol = (char *)(symbol ? symbol->name : UNKNOWN) };
	struct hit *hit = g_hash_table_lookup(samples->hit_index, &key);

	if (!hit) {
		hit = g_malloc0(sizeof(key));
		hit->sampler = g_strdup(key.sampler);
		hit->object = g_strdup(key.object);
		hit->symbol = g_strdup(key.symbol);
		g_ptr_array_add(samples->hits, hit);
		g_hash_table_add(samples->hit_index, hit);
	}
	hit->samples++;
	hit->period += (uint64_t)event_number(event, SAMPLE_PERIOD);
	samples->throttled += event_number(event, SAMPLE_THROTTLED) != 0;
}

static int compare_hits(const void *a, const void *b, void *context)
{
	const struct hit *first = *(void *const *)a, *second = *(void *const *)b;
	int result = strcmp(first->sampler, second->sampler) ?:
							       order(second->period, first->period);

	(void)context;
	return result ?: compare_names(first, second);
}

const GPtrArray *samples_finish(struct samples *samples)
{
	if (samples->objects_missing > OBJECT_NOTES_MAX)
		add_note(samples->notes, "%" PRIu64 " more files have no symbols.",
			 samples->objects_missing - OBJECT_NOTES_MAX);
	if (samples->outside)
		add_note(
			samples->notes,
			"%" PRIu64
			" samples of user code have no symbols: the recorder ran in a PID namespace, and could not match their processes. Record from the host.",
			samples->outside);
	if (samples->unmapped)
		add_note(samples->notes,
			 "Samples of user code are in none of the stored mappings (%" PRIu64
			 "), and have no symbols.",
			 samples->unmapped);
	if (samples->throttled)
		add_note(samples->notes,
			 "The kernel throttled sampling at %" PRIu64
			 " samples, so the periods add up to less than the counter.",
			 samples->throttled);
	g_ptr_array_sort_with_data(samples->hits, compare_hits, NULL);
	return samples->hits;
}

static void destroy_object(void *item)
{
	struct object *object = item;

	symbol_table_clear(&object->table);
	free(object->path);
	free(object->id);
	free(object);
}

static void destroy_space(void *item)
{
	address_space_clear(item);
	free(item);
}

static void destroy_hit(void *item)
{
	struct hit *hit = item;

	free(hit->sampler);
	free(hit->object);
	free(hit->symbol);
	free(hit);
}

struct samples *samples_create(const struct side *side, const struct stored_manifest *manifest,
			       const char *symfs, GPtrArray *notes)
{
	struct samples *samples = g_malloc0(sizeof(*samples));

	samples->side = side;
	samples->manifest = manifest;
	samples->symfs = symfs;
	samples->notes = notes;
	samples->mapped = g_array_new(false, false, sizeof(struct mapped_object));
	samples->changes = g_array_new(false, false, sizeof(struct change));
	samples->objects = g_hash_table_new_full(hash_object, same_object, destroy_object, NULL);
	samples->spaces = g_hash_table_new_full(NULL, NULL, NULL, destroy_space);
	samples->hit_index = g_hash_table_new(hash_hit, same_hit);
	samples->hits = g_ptr_array_new_with_free_func(destroy_hit);
	return samples;
}

void samples_destroy(struct samples *samples)
{
	if (!samples)
		return;
	g_hash_table_unref(samples->hit_index);
	g_ptr_array_unref(samples->hits);
	g_hash_table_unref(samples->objects);
	g_hash_table_unref(samples->spaces);
	g_array_unref(samples->changes);
	g_array_unref(samples->mapped);
	symbol_table_clear(&samples->kernel);
	free(samples);
}

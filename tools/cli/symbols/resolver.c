// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "sidecar/format.h"
#include "symbols/address-space.h"
#include "symbols/resolver.h"
#include "symbols/symbol-table.h"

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

struct space {
	uint32_t pid;
	struct address_space mappings;
};

struct samples {
	const struct side *side;
	const struct stored_manifest *manifest;
	const char *symfs;
	struct list *notes;
	bool kernel_read, changes_read, has_mappings;
	struct symbol_table kernel;
	/* Each process has several of both, so they are in arrays and not allocated one by one. */
	struct mapped_object *mapped;
	struct change *changes; /* those that are still to come, the latest first */
	size_t mapped_count, change_count;
	void *objects, *spaces, *hit_index; /* for tsearch() */
	struct list hits;
	uint64_t throttled, objects_missing, outside, unmapped;
};

static int compare_objects(const void *a, const void *b)
{
	const struct object *first = a, *second = b;

	return strcmp(first->id, second->id) ?: strcmp(first->path, second->path);
}

static struct object *object_of(struct samples *samples, char *path, char *id)
{
	struct object key = { .path = path, .id = id };
	struct object **found = must(tsearch(&key, &samples->objects, compare_objects));

	if (*found == &key) {
		*found = zeroed(1, sizeof(key));
		(*found)->path = copy_text(path);
		(*found)->id = copy_text(id);
	}
	return *found;
}

static int compare_spaces(const void *a, const void *b)
{
	return order(((const struct space *)a)->pid, ((const struct space *)b)->pid);
}

static struct space *space_of(struct samples *samples, uint32_t pid)
{
	struct space key = { .pid = pid };
	struct space **found = must(tsearch(&key, &samples->spaces, compare_spaces));

	if (*found == &key) {
		*found = zeroed(1, sizeof(key));
		(*found)->pid = pid;
	}
	return *found;
}

static uint64_t take_number(char **rest, int base)
{
	return strtoull(strsep(rest, " ") ?: "", NULL, base);
}

/* Gives @array room for one more than its @count items. It doubles at each power of two. */
static void *grow(void *array, size_t count, size_t size)
{
	return powerof2(count) ? must(reallocarray(array, 2 * count ?: 1, size)) : array;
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
	samples->mapped = grow(samples->mapped, samples->mapped_count, sizeof(mapped));
	samples->mapped[samples->mapped_count++] = mapped;
	return true;
}

/* Returns how many records the line says were lost. */
static uint64_t read_change(struct samples *samples, char *rest)
{
	const char *kind = strsep(&rest, " ");
	struct change change = { .line = (uint32_t)samples->change_count };

	change.time = take_number(&rest, 10);
	if (!strcmp(kind, "lost"))
		return take_number(&rest, 10);
	change.pid = (uint32_t)take_number(&rest, 10);
	if (!strcmp(kind, "map")) {
		change.source = (uint32_t)samples->mapped_count;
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
	samples->changes = grow(samples->changes, samples->change_count, sizeof(change));
	samples->changes[samples->change_count++] = change;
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
	if (samples->change_count)
		qsort(samples->changes, samples->change_count, sizeof(*samples->changes),
		      compare_latest_first);
	if (lost)
		add_note(samples->notes,
			 "%" PRIu64
			 " records of mappings were lost, so some symbols may be missing or wrong.",
			 lost);
}

static void apply_next_change(struct samples *samples)
{
	const struct change *change = &samples->changes[--samples->change_count];
	struct address_space *space = &space_of(samples, change->pid)->mappings;

	if (change->kind == CHANGE_MAP)
		address_space_add(space, &samples->mapped[change->source].mapping);
	else if (change->kind == CHANGE_FORK)
		address_space_inherit(space, &space_of(samples, change->source)->mappings);
	else
		address_space_clear(space);
	/* The threads take more memory as the trace goes on, and can use what this gives back. */
	if (samples->change_count && powerof2(samples->change_count))
		samples->changes = must(
			reallocarray(samples->changes, samples->change_count, sizeof(*change)));
}

static const struct mapped_object *find_mapping(struct samples *samples, uint64_t time,
						uint32_t pid, uint64_t address)
{
	if (!samples->changes_read)
		read_changes(samples);
	while (samples->change_count && samples->changes[samples->change_count - 1].time <= time)
		apply_next_change(samples);
	return (const struct mapped_object *)address_space_find(&space_of(samples, pid)->mappings,
								address);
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

void samples_add(struct samples *samples, const struct event *event, int32_t pid)
{
	const char *object = UNKNOWN;
	const struct symbol *symbol = event_number(event, SAMPLE_MODE) == MODE_KERNEL ?
					      resolve_kernel(samples, event, &object) :
					      resolve_user(samples, event, pid, &object);
	struct hit key = { .sampler = (char *)side_sampler(samples->side, event->type->name),
			   .object = (char *)object,
			   .symbol = (char *)(symbol ? symbol->name : UNKNOWN) };
	struct hit **found = must(tsearch(&key, &samples->hit_index, compare_names));

	if (*found == &key) {
		*found = zeroed(1, sizeof(key));
		(*found)->sampler = copy_text(key.sampler);
		(*found)->object = copy_text(key.object);
		(*found)->symbol = copy_text(key.symbol);
		list_add(&samples->hits, *found);
	}
	(*found)->samples++;
	(*found)->period += (uint64_t)event_number(event, SAMPLE_PERIOD);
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

const struct list *samples_finish(struct samples *samples)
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
	list_sort(&samples->hits, compare_hits, NULL);
	return &samples->hits;
}

struct samples *samples_create(const struct side *side, const struct stored_manifest *manifest,
			       const char *symfs, struct list *notes)
{
	struct samples *samples = zeroed(1, sizeof(*samples));

	samples->side = side;
	samples->manifest = manifest;
	samples->symfs = symfs;
	samples->notes = notes;
	return samples;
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
	address_space_clear(&((struct space *)item)->mappings);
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

void samples_destroy(struct samples *samples)
{
	if (!samples)
		return;
	index_clear(samples->hit_index);
	list_clear(&samples->hits, destroy_hit);
	tdestroy(samples->objects, destroy_object);
	tdestroy(samples->spaces, destroy_space);
	free(samples->changes);
	free(samples->mapped);
	symbol_table_clear(&samples->kernel);
	free(samples);
}

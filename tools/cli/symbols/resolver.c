// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#include "sidecar/format.h"
#include "symbols/mappings.h"
#include "symbols/resolver.h"
#include "symbols/symbol-table.h"
#include "util/message.h"

#define UNKNOWN		 "[unknown]"
#define OBJECT_NOTES_MAX 5

struct resolver {
	const struct side_files *side;
	const char *symfs;
	GPtrArray *notes;
	bool kernel_read;
	struct symbol_table kernel;
	struct mappings *mappings; /* NULL until the first address of user code */
	uint64_t objects_missing, outside, unmapped;
};

static struct location locate(const char *object, const struct symbol *symbol)
{
	return (struct location){ object, symbol ? symbol->name : UNKNOWN };
}

static bool is_anonymous(const struct object *object)
{
	return !strcmp(object->path, "//anon");
}

static void read_object(struct resolver *resolver, struct object *object)
{
	const char *problem;

	object->read = true;
	if (object->path[0] != '/' || is_anonymous(object))
		return;
	problem = symbol_table_read_elf(&object->table, object->path, object->id, resolver->symfs);
	if (problem && resolver->objects_missing++ < OBJECT_NOTES_MAX)
		add_note(resolver->notes,
			 "No symbols for %s (build id %s): %s. --symfs names a folder to look in.",
			 object->path, object->id, problem);
}

struct location resolve_user(struct resolver *resolver, uint64_t time, int32_t pid,
			     uint64_t address)
{
	const struct mapped_object *mapping;
	struct object *object;

	resolver->outside += pid == UNKNOWN_PID && side_files_in_namespace(resolver->side);
	if (!resolver->mappings)
		resolver->mappings = mappings_read(resolver->side, resolver->notes);
	mapping = mappings_find(resolver->mappings, time, (uint32_t)pid, address);
	if (!mapping) {
		resolver->unmapped += mappings_are_present(resolver->mappings) &&
				      pid != UNKNOWN_PID;
		return locate(UNKNOWN, NULL);
	}
	object = mapping->object;
	if (!object->read)
		read_object(resolver, object);
	return locate(is_anonymous(object) ? "[anonymous]" : basename(object->path),
		      symbol_at_offset(&object->table,
				       address - mapping->mapping.start + mapping->offset));
}

struct location resolve_kernel(struct resolver *resolver, uint64_t address)
{
	const struct symbol *symbol;

	if (!resolver->kernel_read) {
		FILE *file = side_files_open(resolver->side, SIDECAR_KERNEL_SYMBOLS);

		resolver->kernel_read = true;
		if (file) {
			if (!symbol_table_read_kernel(&resolver->kernel, file) ||
			    (uint64_t)ftello(file) < resolver->side->kernel_symbols_size)
				add_note(resolver->notes,
					 "The side file " SIDECAR_KERNEL_SYMBOLS
					 " is truncated, so some symbols may be missing or wrong.");
			fclose(file);
		} else {
			add_note(
				resolver->notes,
				"The kernel's symbols are not stored with this trace: it has no side file " SIDECAR_KERNEL_SYMBOLS
				".");
		}
	}
	symbol = symbol_at_address(&resolver->kernel, address);
	return locate(symbol && symbol->module ? symbol->module : "[kernel]", symbol);
}

void resolver_finish(struct resolver *resolver)
{
	if (resolver->objects_missing > OBJECT_NOTES_MAX)
		add_note(resolver->notes, "%" PRIu64 " more files have no symbols.",
			 resolver->objects_missing - OBJECT_NOTES_MAX);
	if (resolver->outside)
		add_note(
			resolver->notes,
			"%" PRIu64
			" samples of user code have no symbols: the recorder ran in a PID namespace, and could not match their processes. Record from the host.",
			resolver->outside);
	if (resolver->unmapped)
		add_note(resolver->notes,
			 "Samples of user code are in none of the stored mappings (%" PRIu64
			 "), and have no symbols.",
			 resolver->unmapped);
}

struct resolver *resolver_create(const struct side_files *side, const char *symfs, GPtrArray *notes)
{
	struct resolver *resolver = g_new0(struct resolver, 1);

	resolver->side = side;
	resolver->symfs = symfs;
	resolver->notes = notes;
	return resolver;
}

void resolver_destroy(struct resolver *resolver)
{
	mappings_destroy(resolver->mappings);
	symbol_table_clear(&resolver->kernel);
	free(resolver);
}

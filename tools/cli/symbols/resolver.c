// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <json-c/json.h>

#include "sidecar/format.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/jit-map.h"
#include "symbols/kernel-symbols.h"
#include "symbols/mappings.h"
#include "symbols/missing.h"
#include "symbols/resolver.h"
#include "symbols/source-index.h"
#include "util/message.h"
#include "util/order.h"

#define UNKNOWN		 "[unknown]"
#define ANONYMOUS	 "[anonymous]"
#define KERNEL		 "[kernel]"
#define OBJECT_NOTES_MAX 5

/* What the resolver knows of one binary. */
struct image {
	struct binary *binary;
	const struct function *unknown;
	uint64_t unnamed; /* how many addresses got no name */
	struct source_index *source_index; /* NULL until needed */
};

/* The frames of the source at one address. */
struct source {
	struct location location; /* first, since it is the key */
	size_t count;
	struct source_frame frames[];
};

struct resolver {
	const struct side_files *side;
	struct search_path search;
	GPtrArray *notes;
	GStringChunk *texts;
	GHashTable *functions, *sources; /* sets */
	GHashTable *images; /* by id, or by path if there is none */
	GHashTable *jit_maps; /* by pid, with NULL for a process that has none */
	struct mappings *mappings; /* NULL until the first address of user code */
	struct kernel_symbols *kernel; /* NULL until the first address of the kernel */
	struct binary *kernel_binary; /* NULL unless its debug file was found */
	uint64_t kernel_bias;
	uint64_t outside, unmapped, unnamed_jit, unnamed_kernel;
	uint32_t first_unnamed_jit; /* a pid */
};

static guint hash_function(const void *item)
{
	return g_direct_hash(((const struct function *)item)->name);
}

/* Their texts are in the resolver's @texts, where equal ones have one address. */
static gboolean same_function(const void *a, const void *b)
{
	const struct function *first = a, *second = b;

	return first->name == second->name && first->object == second->object;
}

static const struct function *function_of(struct resolver *resolver, const char *object,
					  const char *name, bool in_kernel)
{
	struct function key = { g_string_chunk_insert_const(resolver->texts, object),
				g_string_chunk_insert_const(resolver->texts, name), in_kernel };
	struct function *function = g_hash_table_lookup(resolver->functions, &key);

	if (!function) {
		function = g_memdup2(&key, sizeof(key));
		g_hash_table_add(resolver->functions, function);
	}
	return function;
}

static const struct function *function_at(struct resolver *resolver, const char *object,
					  struct symbol *symbol, bool in_kernel)
{
	if (!symbol->function) {
		g_autofree char *name = demangle(symbol->name, false);
		g_autofree char *whole = g_strconcat(name, symbol->is_stub ? "@plt" : "", NULL);

		symbol->function = function_of(resolver, object, whole, in_kernel);
	}
	return symbol->function;
}

static const char *image_key(const char *path, const char *id)
{
	return strcmp(id, "-") != 0 ? id : path;
}

static struct image *open_image(struct resolver *resolver, const char *path, const char *id)
{
	struct image *image = g_hash_table_lookup(resolver->images, image_key(path, id));

	if (!image) {
		image = g_new0(struct image, 1);
		image->binary = binary_open(&resolver->search, path, id);
		image->unknown = function_of(resolver, basename(path), UNKNOWN, false);
		g_hash_table_insert(resolver->images, g_strdup(image_key(path, id)), image);
	}
	return image;
}

static void destroy_image(void *item)
{
	struct image *image = item;

	g_clear_pointer(&image->source_index, source_index_destroy);
	binary_close(image->binary);
	free(image);
}

/* JIT compilers put their code in these. Shared anonymous memory has the name of a file. */
static bool is_anonymous(const struct object *object)
{
	static const char *const names[] = { "//anon",	"/dev/zero", "/anon_hugepage", "/SYSV",
					     "/memfd:", "[heap",     "[stack",	       "[anon" };

	for (size_t i = 0; !strcmp(object->id, "-") && i < G_N_ELEMENTS(names); i++) {
		if (g_str_has_prefix(object->path, names[i]))
			return true;
	}
	return false;
}

/* Returns NULL for what is no ELF file: anonymous memory, and pages such as [uprobes]. */
static struct image *image_of(struct resolver *resolver, struct object *object)
{
	if (!object->state && !is_anonymous(object) &&
	    (*object->path == '/' || !strcmp(object->path, "[vdso]")))
		object->state = open_image(resolver, object->path, object->id);
	return object->state;
}

static const struct mapped_object *find_mapping(struct resolver *resolver, uint64_t time,
						int32_t pid, uint64_t address)
{
	if (!resolver->mappings)
		resolver->mappings = mappings_read(resolver->side, resolver->notes);
	return mappings_find(resolver->mappings, time, (uint32_t)pid, address);
}

static bool file_address(const struct image *image, const struct mapped_object *mapped,
			 uint64_t address, uint64_t *result)
{
	return image && binary_address_of(image->binary,
					  address - mapped->mapping.start + mapped->offset, result);
}

bool resolve_mapping(struct resolver *resolver, uint64_t time, int32_t pid, uint64_t address,
		     struct code_mapping *mapping)
{
	const struct mapped_object *mapped = find_mapping(resolver, time, pid, address);
	const struct image *image = mapped ? image_of(resolver, mapped->object) : NULL;
	uint64_t in_file;

	if (!mapped)
		return false;
	*mapping = (struct code_mapping){
		.start = mapped->mapping.start,
		.end = mapped->mapping.start + mapped->mapping.length,
		.offset = mapped->offset,
		.path = mapped->object->path,
		.build_id = is_build_id(mapped->object->id) ? mapped->object->id : "",
	};
	if (file_address(image, mapped, address, &in_file)) {
		mapping->binary = image->binary;
		mapping->bias = address - in_file;
		mapping->elf = image->binary->elf;
	}
	return true;
}

static struct symbol *jit_symbol(struct resolver *resolver, uint32_t pid, uint64_t address)
{
	void *map;

	if (!g_hash_table_lookup_extended(resolver->jit_maps, GUINT_TO_POINTER(pid), NULL, &map)) {
		map = jit_map_read(&resolver->search, pid);
		g_hash_table_insert(resolver->jit_maps, GUINT_TO_POINTER(pid), map);
	}
	return map ? jit_map_find(map, address) : NULL;
}

static void destroy_jit_map(void *map)
{
	if (map)
		jit_map_destroy(map);
}

/* Names code that is in no ELF file that we have. A JIT compiler may keep its code in a file too. */
static const struct function *resolve_other(struct resolver *resolver,
					    const struct mapped_object *mapped, uint32_t pid,
					    uint64_t address)
{
	struct image *image = mapped->object->state;
	bool anonymous = is_anonymous(mapped->object);
	const char *object = anonymous ? ANONYMOUS : basename(mapped->object->path);
	struct symbol *symbol = NULL;

	if (!is_build_id(mapped->object->id))
		symbol = jit_symbol(resolver, pid, address) ?:
				 jit_symbol(resolver, mapped->pid, address);
	if (symbol)
		return function_at(resolver, object, symbol, false);
	if (image)
		image->unnamed++;
	else if (anonymous && !resolver->unnamed_jit++)
		resolver->first_unnamed_jit = pid;
	return image ? image->unknown : function_of(resolver, object, UNKNOWN, false);
}

struct location resolve_user(struct resolver *resolver, uint64_t time, int32_t pid,
			     uint64_t address)
{
	const struct mapped_object *mapped = find_mapping(resolver, time, pid, address);
	struct image *image = mapped ? image_of(resolver, mapped->object) : NULL;
	struct location location = { .address = address };
	struct symbol *symbol;

	resolver->outside += pid == UNKNOWN_PID && side_files_in_namespace(resolver->side);
	if (!mapped) {
		resolver->unmapped += mappings_are_present(resolver->mappings) &&
				      pid != UNKNOWN_PID;
		location.function = function_of(resolver, UNKNOWN, UNKNOWN, false);
		return location;
	}
	if (!file_address(image, mapped, address, &location.address))
		return (struct location){ resolve_other(resolver, mapped, (uint32_t)pid, address),
					  NULL, address };
	location.binary = image->binary;
	symbol = symbol_at_address(&image->binary->table, location.address);
	image->unnamed += !symbol;
	location.function = symbol ? function_at(resolver, image->unknown->object, symbol, false) :
				     image->unknown;
	return location;
}

static uint64_t address_of(const struct symbol_table *table, const char *name)
{
	for (size_t i = 0; i < symbol_table_size(table); i++) {
		if (!strcmp(symbol_table_at(table, i)->name, name))
			return symbol_table_at(table, i)->start;
	}
	return 0;
}

/* Names come from the side files. vmlinux adds lines, and is at another address, for KASLR. */
static void find_vmlinux(struct resolver *resolver)
{
	const char *id = json_object_get_string(
		json_object_object_get(resolver->side->info, SIDECAR_KERNEL_ID));
	const char *release = json_object_get_string(
		json_object_object_get(resolver->side->info, SIDECAR_KERNEL_RELEASE));
	uint64_t running = address_of(kernel_symbols_at_start(resolver->kernel), "schedule"),
		 linked;
	struct binary *binary;

	if (!id || !release || !running || !is_build_id(id) || strchr(id, '/') ||
	    g_hash_table_contains(resolver->images, id))
		return;
	binary = binary_open_kernel(&resolver->search, release, id);
	linked = address_of(&binary->table, "schedule");
	if (!linked) {
		binary_close(binary);
		return;
	}
	resolver->kernel_binary = binary;
	resolver->kernel_bias = running - linked;
	g_hash_table_insert(resolver->images, g_strdup(id),
			    g_memdup2(&(struct image){ .binary = binary }, sizeof(struct image)));
}

struct location resolve_kernel(struct resolver *resolver, uint64_t time, uint64_t address)
{
	struct location location = { .address = address };
	struct symbol *symbol;

	if (!resolver->kernel) {
		resolver->kernel = kernel_symbols_read(resolver->side, resolver->notes);
		find_vmlinux(resolver);
	}
	symbol = kernel_symbols_find(resolver->kernel, time, address);
	if (!symbol) {
		resolver->unnamed_kernel +=
			!!symbol_table_size(kernel_symbols_at_start(resolver->kernel));
		location.function = function_of(resolver, KERNEL, UNKNOWN, true);
		return location;
	}
	location.function = function_at(resolver, symbol->module ?: KERNEL, symbol, true);
	if (!symbol->module) {
		location.binary = resolver->kernel_binary;
		location.address -= resolver->kernel_bias;
	}
	return location;
}

Dwarf *resolve_dwarf(struct resolver *resolver, struct binary *binary)
{
	(void)resolver;
	return binary ? binary_dwarf(binary) : NULL;
}

static guint hash_source(const void *item)
{
	const struct location *location = item;

	return (guint)location->address ^ g_direct_hash(location->function);
}

static gboolean same_source(const void *a, const void *b)
{
	const struct location *first = a, *second = b;

	return first->address == second->address && first->binary == second->binary &&
	       first->function == second->function;
}

static struct source_frame frame_of(struct resolver *resolver, const struct function *outermost,
				    const struct source_line *line)
{
	struct source_frame frame = { .function = outermost, .line = line->line };

	if (line->name) {
		g_autofree char *name = demangle(line->name, false);

		frame.function = function_of(resolver, outermost->object, name,
					     outermost->in_kernel);
	}
	if (line->file) {
		/* A relative folder, as in a reproducible build, is part of the file's name already. */
		bool is_whole = *line->file == '/' || !line->folder || *line->folder != '/';
		g_autofree char *path = g_build_filename(is_whole ? "" : line->folder, line->file,
							 NULL);

		frame.file = g_string_chunk_insert_const(resolver->texts, path);
	}
	return frame;
}

static GArray *find_lines(struct resolver *resolver, const struct location *location)
{
	struct binary *binary = location->binary;
	struct image *image = g_hash_table_lookup(resolver->images,
						  image_key(binary->path, binary->id));

	if (!image->source_index)
		image->source_index = source_index_create(binary_dwarf(binary));
	return source_index_find(image->source_index, location->address);
}

size_t resolve_source(struct resolver *resolver, const struct location *location,
		      const struct source_frame **frames)
{
	struct location key = { location->function, location->binary,
				location->binary ? location->address : 0 };
	struct source *source = g_hash_table_lookup(resolver->sources, &key);

	if (!source) {
		g_autoptr(GArray) lines = key.binary ? find_lines(resolver, &key) : NULL;
		size_t count = lines ? lines->len : 1;

		source = g_malloc0(sizeof(*source) + count * sizeof(*source->frames));
		source->location = key;
		source->count = count;
		source->frames[0].function = key.function;
		for (size_t i = 0; lines && i < count; i++)
			source->frames[i] = frame_of(resolver, key.function,
						     &g_array_index(lines, struct source_line, i));
		g_hash_table_add(resolver->sources, source);
	}
	*frames = source->frames;
	return source->count;
}

static int compare_most_unnamed(const void *a, const void *b)
{
	const struct image *first = a, *second = b;

	return order(second->unnamed, first->unnamed) ?:
		       strcmp(first->binary->path, second->binary->path);
}

static void note_files(const struct resolver *resolver)
{
	g_autoptr(GList) images = g_list_sort(g_hash_table_get_values(resolver->images),
					      compare_most_unnamed);
	uint64_t count = 0;

	for (const GList *link = images; link; link = link->next) {
		const struct image *image = link->data;

		if (image->unnamed && count++ < OBJECT_NOTES_MAX)
			note_missing_names(resolver->notes, resolver->side, image->binary);
	}
	if (count > OBJECT_NOTES_MAX)
		add_note(resolver->notes, "%" PRIu64 " more files have no symbols for some code.",
			 count - OBJECT_NOTES_MAX);
}

static void note_jit(const struct resolver *resolver)
{
	uint32_t pid = resolver->first_unnamed_jit;

	add_note(
		resolver->notes,
		"No symbols for some code in anonymous memory, first in process %u: its /tmp/" SIDECAR_JIT_MAP
		" %s. Have the JIT compiler write that file, as with node --perf-basic-prof, python -X perf or java -XX:+DumpPerfMapAtExit.",
		pid, pid,
		g_hash_table_lookup(resolver->jit_maps, GUINT_TO_POINTER(pid)) ?
			"does not list it" :
			"was not found");
}

void resolver_finish(struct resolver *resolver)
{
	note_files(resolver);
	if (resolver->unnamed_jit)
		note_jit(resolver);
	if (resolver->unnamed_kernel)
		add_note(
			resolver->notes,
			"Some of the kernel's code has no symbols: it was not in /proc/kallsyms when the recorder looked. Load a module before recording; for BPF, set net.core.bpf_jit_kallsyms.");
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
	/* No address is resolved from here on, and the tables can use the room. */
	g_clear_pointer(&resolver->mappings, mappings_destroy);
}

struct resolver *resolver_create(const struct side_files *side, const char *symfs, GPtrArray *notes)
{
	struct resolver *resolver = g_new0(struct resolver, 1);

	resolver->side = side;
	resolver->search = (struct search_path){ symfs, side->folder, true };
	resolver->notes = notes;
	resolver->texts = g_string_chunk_new(4096);
	resolver->functions = g_hash_table_new_full(hash_function, same_function, free, NULL);
	resolver->sources = g_hash_table_new_full(hash_source, same_source, free, NULL);
	resolver->images = g_hash_table_new_full(g_str_hash, g_str_equal, free, destroy_image);
	resolver->jit_maps = g_hash_table_new_full(NULL, NULL, NULL, destroy_jit_map);
	return resolver;
}

void resolver_destroy(struct resolver *resolver)
{
	mappings_destroy(resolver->mappings);
	g_clear_pointer(&resolver->kernel, kernel_symbols_destroy);
	g_hash_table_unref(resolver->jit_maps);
	g_hash_table_unref(resolver->images);
	g_hash_table_unref(resolver->sources);
	g_hash_table_unref(resolver->functions);
	g_string_chunk_free(resolver->texts);
	free(resolver);
}

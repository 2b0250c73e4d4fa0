// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <glib.h>
#include <zlib.h>

#include "passes/pprof.h"
#include "util/message.h"
#include "util/text.h"

/* Added to zlib's size of the window, this asks for gzip's header. */
#define GZIP_HEADER  16
#define MEMORY_LEVEL 8

/* These are the numbers of the fields in profile.proto. Every message with an id has it first. */
enum {
	ID = 1,
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_DURATION = 10,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,
	TYPE_NAME = 1,
	TYPE_UNIT = 2,
	SAMPLE_LOCATION = 1,
	SAMPLE_VALUE = 2,
	SAMPLE_LABEL = 3,
	LABEL_KEY = 1,
	LABEL_TEXT = 2,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_INLINED_FRAMES = 10,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,
};

enum wire_type {
	WIRE_NUMBER = 0,
	WIRE_BYTES = 2
};

/* Each table gives the number of what has been written, by the bytes of its key. */
struct pprof {
	GString *profile;
	GHashTable *strings, *mappings, *functions, *locations;
};

static void put_varint(GString *out, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		g_string_append_c(out, (char)(value | 0x80));
	g_string_append_c(out, (char)value);
}

static void put_number(GString *out, unsigned int field, uint64_t value)
{
	put_varint(out, field << 3 | WIRE_NUMBER);
	put_varint(out, value);
}

/* Takes @message, which may be a string too. */
static void put_message(GString *out, unsigned int field, GString *message)
{
	put_varint(out, field << 3 | WIRE_BYTES);
	put_varint(out, message->len);
	g_string_append_len(out, message->str, (gssize)message->len);
	g_string_free(message, true);
}

/* Gives the @size bytes at @key a number, from 1. Returns true if it had none yet. */
static bool is_new(GHashTable *table, const void *key, size_t size, uint64_t *id)
{
	g_autoptr(GBytes) bytes = g_bytes_new(key, size);

	*id = GPOINTER_TO_SIZE(g_hash_table_lookup(table, bytes));
	if (*id)
		return false;
	*id = g_hash_table_size(table) + 1;
	return g_hash_table_insert(table, g_steal_pointer(&bytes), GSIZE_TO_POINTER(*id));
}

static uint64_t string_id(struct pprof *pprof, const char *text)
{
	uint64_t id;

	if (is_new(pprof->strings, text, strlen(text), &id)) {
		g_autofree char *safe = printable(text);

		put_message(pprof->profile, PROFILE_STRING, g_string_new(safe));
	}
	return id - 1;
}

static GString *message_with(unsigned int field, uint64_t value)
{
	GString *message = g_string_new(NULL);

	put_number(message, field, value);
	return message;
}

/* The flags keep pprof from looking for the file to name its code again. */
static uint64_t mapping_id(struct pprof *pprof, const char *object)
{
	GString *mapping;
	uint64_t id;

	if (!is_new(pprof->mappings, object, strlen(object), &id))
		return id;
	mapping = message_with(ID, id);
	put_number(mapping, MAPPING_FILE, string_id(pprof, object));
	for (unsigned int flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINED_FRAMES; flag++)
		put_number(mapping, flag, true);
	put_message(pprof->profile, PROFILE_MAPPING, mapping);
	return id;
}

static uint64_t function_id(struct pprof *pprof, const struct stack_frame *frame)
{
	const void *const key[] = { frame->function, frame->file };
	GString *function;
	uint64_t id;

	if (!is_new(pprof->functions, key, sizeof(key), &id))
		return id;
	function = message_with(ID, id);
	put_number(function, FUNCTION_NAME, string_id(pprof, frame->function->name));
	put_number(function, FUNCTION_FILE, string_id(pprof, frame->file ?: ""));
	put_message(pprof->profile, PROFILE_FUNCTION, function);
	return id;
}

/* A location is some inlined frames, and the frame that they were inlined into. */
static uint64_t location_id(struct pprof *pprof, const struct stack_frame *const *frames,
			    size_t count)
{
	GString *location;
	uint64_t id;

	if (!is_new(pprof->locations, frames, count * sizeof(void *), &id))
		return id;
	location = message_with(ID, id);
	put_number(location, LOCATION_MAPPING, mapping_id(pprof, frames[0]->function->object));
	for (size_t i = 0; i < count; i++) {
		GString *line = message_with(LINE_FUNCTION, function_id(pprof, frames[i]));

		put_number(line, LINE_NUMBER, frames[i]->line);
		put_message(location, LOCATION_LINE, line);
	}
	put_message(pprof->profile, PROFILE_LOCATION, location);
	return id;
}

static void put_label(struct pprof *pprof, GString *sample, const char *key, const char *text)
{
	GString *label = message_with(LABEL_KEY, string_id(pprof, key));

	put_number(label, LABEL_TEXT, string_id(pprof, text));
	put_message(sample, SAMPLE_LABEL, label);
}

/* pprof takes a number in a label for a quantity, and would scale it, so an id is text. */
static void put_id_label(struct pprof *pprof, GString *sample, const char *key, int32_t id)
{
	g_autofree char *text = g_strdup_printf("%d", id);

	if (id != NO_TID)
		put_label(pprof, sample, key, text);
}

static void put_sample(struct pprof *pprof, const GArray *values, const struct profile *profile,
		       const struct profile_stack *entry)
{
	const struct call_stack *stack = entry->stack;
	GString *sample = g_string_new(NULL);

	for (size_t first = 0, last = 0; last < stack->depth; last++) {
		if (stack->frames[last]->inlined)
			continue;
		put_number(sample, SAMPLE_LOCATION,
			   location_id(pprof, stack->frames + first, last + 1 - first));
		first = last + 1;
	}
	for (size_t i = 0; i < values->len; i++) {
		const struct profile_value *value = &g_array_index(values, struct profile_value, i);

		put_number(sample, SAMPLE_VALUE,
			   value->profile == profile ? profile_value_of(value, &entry->cost) : 0);
	}
	put_label(pprof, sample, "thread", entry->comm);
	put_id_label(pprof, sample, "tid", entry->tid);
	put_id_label(pprof, sample, "pid", entry->pid);
	if (entry->cgroup)
		put_label(pprof, sample, "cgroup", entry->cgroup->name);
	put_message(pprof->profile, PROFILE_SAMPLE, sample);
}

static void put_profile(struct pprof *pprof, const struct analysis *analysis, const GArray *values,
			const struct profile_value *first)
{
	const GPtrArray *profiles = profiles_of(analysis);

	/* The first string must be the empty one. */
	string_id(pprof, "");
	for (size_t i = 0; i < values->len; i++) {
		const struct profile_value *value = &g_array_index(values, struct profile_value, i);
		GString *type = message_with(TYPE_NAME, string_id(pprof, value->name));

		put_number(type, TYPE_UNIT,
			   string_id(pprof,
				     profile_value_is_time(value) ? "nanoseconds" : "count"));
		put_message(pprof->profile, PROFILE_SAMPLE_TYPE, type);
	}
	for (size_t i = 0; i < profiles->len; i++) {
		const struct profile *profile = profiles->pdata[i];

		for (size_t j = 0; j < profile->stacks->len; j++)
			put_sample(pprof, values, profile, profile->stacks->pdata[j]);
	}
	for (size_t i = 0; i < analysis->notes->len; i++)
		put_number(pprof->profile, PROFILE_COMMENT,
			   string_id(pprof, analysis->notes->pdata[i]));
	put_number(pprof->profile, PROFILE_DURATION, analysis->now - analysis->begin);
	put_number(pprof->profile, PROFILE_DEFAULT_TYPE, string_id(pprof, first->name));
}

static bool write_gzipped(FILE *out, const GString *data)
{
	z_stream stream = { .next_in = (Bytef *)data->str, .avail_in = (uInt)data->len };
	int status = data->len > INT32_MAX ? Z_MEM_ERROR :
					     deflateInit2(&stream, Z_DEFAULT_COMPRESSION,
							  Z_DEFLATED, MAX_WBITS + GZIP_HEADER,
							  MEMORY_LEVEL, Z_DEFAULT_STRATEGY);

	while (status == Z_OK) {
		Bytef piece[BUFSIZ];

		stream.next_out = piece;
		stream.avail_out = sizeof(piece);
		status = deflate(&stream, Z_FINISH);
		fwrite(piece, 1, sizeof(piece) - stream.avail_out, out);
	}
	deflateEnd(&stream);
	if (status != Z_STREAM_END)
		complain("the profile is too large to compress; narrow it with --time or --pid");
	return status == Z_STREAM_END;
}

static GHashTable *new_table(void)
{
	return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
				     NULL);
}

bool pprof_write(FILE *out, const struct analysis *analysis, const GArray *values,
		 const struct profile_value *first)
{
	g_autoptr(GHashTable) strings = new_table(), mappings = new_table();
	g_autoptr(GHashTable) functions = new_table(), locations = new_table();
	g_autoptr(GString) profile = g_string_new(NULL);
	struct pprof pprof = { profile, strings, mappings, functions, locations };

	put_profile(&pprof, analysis, values, first);
	return write_gzipped(out, profile);
}

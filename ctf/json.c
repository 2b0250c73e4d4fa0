// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes the declarations of a trace, its streams and its events in CTF 2. Each is a fragment: the
 * byte 0x1E, a JSON object on one line, and a newline. babeltrace2 refuses a whole trace for one
 * fault in one fragment, such as a key that occurs twice.
 */
#include <linux/string.h>

#include "ctf/format.h"

#define FRAGMENT(type) "\x1e{\"type\":\"" type "\""
#define FRAGMENT_END   "}\n"
#define STRUCTURE      "{\"type\":\"structure\",\"member-classes\":["
#define CLOCK	       "\"monotonic\""

/* An unsigned integer in a header. Readers know what it means by its role, and not by its name. */
struct header_field {
	const char *name;
	u8 bits;
	const char *role; /* may be NULL */
};

static void put_structure(struct ctf_text *text, const struct ctf_field *members,
			  unsigned int count);
static void put_class(struct ctf_text *text, const struct ctf_field *field);

static void separate(struct ctf_text *text, bool needed)
{
	ctf_append(text, ",", needed);
}

/* Leaves the object open, for more properties. */
static void open_integer(struct ctf_text *text, const struct ctf_field *field)
{
	ctf_printf(text, "{\"type\":\"fixed-length-%ssigned-integer\",\"length\":%u",
		   field->is_signed ? "" : "un", field->bits);
	ctf_printf(text, ",\"byte-order\":\"%s-endian\"", field->is_big_endian ? "big" : "little");
	if (field->bits % 8 == 0)
		ctf_printf(text, ",\"alignment\":8");
	if (field->base)
		ctf_printf(text, ",\"preferred-display-base\":%u", field->base);
}

static void open_member(struct ctf_text *text, const char *name)
{
	ctf_printf(text, "{\"name\":\"%s\",\"field-class\":", name);
}

/*
 * TSDL gives names an underscore, so a label that selects a variant's member has one too. CTF 2
 * needs neither, and lttng-modules writes its labels without.
 */
static const char *label_name(const struct ctf_label *label)
{
	return label->name + (label->name[0] == '_');
}

/* The place of the first label called @name from @start on, or the number of labels. */
static u32 find_label(const struct ctf_field *field, const char *name, u32 start)
{
	while (start < field->count && !ctf_quoted_alike(label_name(&field->labels[start]), name))
		start++;
	return start;
}

/* Several labels may have one name, which then stands for all their ranges. */
static void put_ranges(struct ctf_text *text, const struct ctf_field *field, const char *name)
{
	u32 first = find_label(field, name, 0);

	ctf_printf(text, "[");
	for (u32 i = first; i < field->count; i = find_label(field, name, i + 1)) {
		const struct ctf_label *label = &field->labels[i];

		separate(text, i != first);
		ctf_printf(text, "[");
		ctf_put_bound(text, field, label->first);
		ctf_printf(text, ",");
		ctf_put_bound(text, field, ctf_is_range(field, label) ? label->last : label->first);
		ctf_printf(text, "]");
	}
	ctf_printf(text, "]");
}

static void put_mappings(struct ctf_text *text, const struct ctf_field *field)
{
	ctf_printf(text, ",\"mappings\":{");
	for (u32 i = 0; i < field->count; i++) {
		const char *name = label_name(&field->labels[i]);

		if (find_label(field, name, 0) != i)
			continue;
		separate(text, i);
		ctf_quote(text, name);
		ctf_printf(text, ":");
		put_ranges(text, field, name);
	}
	ctf_printf(text, "}");
}

static void put_location(struct ctf_text *text, const char *purpose, const char *name)
{
	ctf_printf(text, ",\"%s-field-location\":{\"path\":[\"%s\"]}", purpose, name);
}

static void put_list(struct ctf_text *text, const struct ctf_field *field)
{
	bool is_string = field->is_text && field->bits == 8;

	ctf_printf(text, "{\"type\":\"%s-length-%s\"",
		   field->kind == CTF_ARRAY ? "static" : "dynamic", is_string ? "string" : "array");
	if (field->kind == CTF_ARRAY)
		ctf_printf(text, ",\"length\":%u", field->count);
	else
		put_location(text, "length", ctf_length_field(field)->name);
	if (!is_string)
		ctf_printf(text, ",\"element-field-class\":");
	if (field->kind == CTF_STRUCT_SEQUENCE) {
		put_structure(text, field->members, field->count);
	} else if (!is_string) {
		open_integer(text, field);
		ctf_printf(text, "}");
	}
	ctf_printf(text, "}");
}

static void put_variant(struct ctf_text *text, const struct ctf_field *field)
{
	const struct ctf_field *selector = field - 1;

	ctf_printf(text, "{\"type\":\"variant\"");
	put_location(text, "selector", selector->name);
	ctf_printf(text, ",\"options\":[");
	for (u32 i = 0; i < field->count; i++) {
		separate(text, i);
		open_member(text, field->members[i].name);
		put_class(text, &field->members[i]);
		ctf_printf(text, ",\"selector-field-ranges\":");
		put_ranges(text, selector, field->members[i].name);
		ctf_printf(text, "}");
	}
	ctf_printf(text, "]}");
}

static void put_class(struct ctf_text *text, const struct ctf_field *field)
{
	switch (field->kind) {
	case CTF_INTEGER:
	case CTF_ENUM:
		open_integer(text, field);
		if (field->kind == CTF_ENUM && field->count)
			put_mappings(text, field);
		ctf_printf(text, "}");
		break;
	case CTF_STRING:
		ctf_printf(text, "{\"type\":\"null-terminated-string\"}");
		break;
	case CTF_ARRAY:
	case CTF_SEQUENCE:
	case CTF_STRUCT_SEQUENCE:
		put_list(text, field);
		break;
	case CTF_STRUCT:
		put_structure(text, field->members, field->count);
		break;
	case CTF_VARIANT:
		put_variant(text, field);
		break;
	}
}

static void put_structure(struct ctf_text *text, const struct ctf_field *members,
			  unsigned int count)
{
	ctf_printf(text, STRUCTURE);
	for (unsigned int i = 0; i < count; i++) {
		separate(text, i);
		open_member(text, members[i].name);
		put_class(text, &members[i]);
		ctf_printf(text, "}");
	}
	ctf_printf(text, "]}");
}

/* Leaves the member and its class open. */
static void open_header_field(struct ctf_text *text, const struct header_field *field)
{
	open_member(text, field->name);
	open_integer(text, &(struct ctf_field){ .bits = field->bits });
	if (field->role)
		ctf_printf(text, ",\"roles\":[\"%s\"]", field->role);
}

static void put_header_fields(struct ctf_text *text, const struct header_field *fields,
			      unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		separate(text, i);
		open_header_field(text, &fields[i]);
		ctf_printf(text, "}}");
	}
}

static void put_packet_header(struct ctf_text *text)
{
	static const struct header_field magic = { "magic", 32, "packet-magic-number" };
	static const struct header_field ids[] = {
		{ "stream_id", 32, "data-stream-class-id" },
		{ "stream_instance_id", 64, "data-stream-id" },
	};

	ctf_printf(text, ",\"packet-header-field-class\":" STRUCTURE);
	put_header_fields(text, &magic, 1);
	ctf_printf(text, ",");
	open_member(text, "uuid");
	ctf_printf(text, "{\"type\":\"static-length-blob\",\"length\":%d", TALLYTRACE_UUID_SIZE);
	ctf_printf(text, ",\"roles\":[\"metadata-stream-uuid\"]}},");
	put_header_fields(text, ids, ARRAY_SIZE(ids));
	ctf_printf(text, "]}");
}

static void declare_trace_class(struct ctf_text *text, const struct ctf_trace *trace)
{
	/* babeltrace2 merges the chunks or snapshots of a trace only if it has a name and a uid. */
	ctf_printf(text, FRAGMENT("trace-class") ",\"namespace\":\"lttng.org,2009\"");
	ctf_printf(text, ",\"name\":\"\",\"uid\":\"");
	ctf_put_uuid(text, trace->uuid);
	ctf_printf(text, "\",\"environment\":{");
	for (unsigned int i = 0; i < trace->nr_env; i++) {
		separate(text, i);
		ctf_printf(text, "\"%s\":", trace->env[i].key);
		ctf_put_env_value(text, &trace->env[i]);
	}
	ctf_printf(text, "}");
	put_packet_header(text);
	ctf_printf(text, FRAGMENT_END);
}

static void declare_clock(struct ctf_text *text, const struct ctf_trace *trace)
{
	struct ctf_offset offset = ctf_clock_offset(trace);

	ctf_printf(text, FRAGMENT("clock-class") ",\"id\":" CLOCK ",\"name\":" CLOCK);
	if (trace->clock_uuid)
		ctf_printf(text, ",\"uid\":\"%s\"", trace->clock_uuid);
	ctf_printf(text, ",\"description\":\"Monotonic clock\",\"frequency\":%lld", CTF_CLOCK_HZ);
	ctf_printf(text, ",\"origin\":\"unix-epoch\"");
	ctf_printf(text, ",\"offset-from-origin\":{\"seconds\":%lld,\"cycles\":%lld}" FRAGMENT_END,
		   offset.seconds, offset.cycles);
}

static void declare_trace(struct ctf_text *text, const struct ctf_trace *trace)
{
	ctf_printf(text, FRAGMENT("preamble") ",\"version\":2,\"uuid\":[");
	for (int i = 0; i < TALLYTRACE_UUID_SIZE; i++)
		ctf_printf(text, "%s%u", i ? "," : "", trace->uuid[i]);
	ctf_printf(text, "]" FRAGMENT_END);
	declare_trace_class(text, trace);
	declare_clock(text, trace);
}

/* One of the two forms of a record's header, which serves when its id is from @first to @last. */
static void put_header_option(struct ctf_text *text, const char *name, int first, int last,
			      const struct header_field *fields, unsigned int count)
{
	open_member(text, name);
	ctf_printf(text, STRUCTURE);
	put_header_fields(text, fields, count);
	ctf_printf(text, "]},\"selector-field-ranges\":[[%d,%d]]}", first, last);
}

static void put_event_header(struct ctf_text *text, enum ctf_header form)
{
	static const struct header_field extension[] = {
		{ "id", 32, "event-record-class-id" },
		{ "timestamp", 64, "default-clock-timestamp" },
	};
	const struct ctf_header_layout layout = ctf_header_layout(form);
	const struct header_field id = { "id", layout.id_bits, "event-record-class-id" };
	const struct header_field time = { "timestamp", layout.time_bits,
					   "default-clock-timestamp" };

	ctf_printf(text, ",\"event-record-header-field-class\":" STRUCTURE);
	open_header_field(text, &id);
	ctf_printf(text, ",\"mappings\":{\"compact\":[[0,%d]],\"extended\":[[%d,%d]]}}},",
		   layout.escape - 1, layout.escape, layout.escape);
	open_member(text, "v");
	ctf_printf(text, "{\"type\":\"variant\"");
	put_location(text, "selector", id.name);
	ctf_printf(text, ",\"options\":[");
	put_header_option(text, "compact", 0, layout.escape - 1, &time, 1);
	ctf_printf(text, ",");
	put_header_option(text, "extended", layout.escape, layout.escape, extension,
			  ARRAY_SIZE(extension));
	ctf_printf(text, "]}}],\"minimum-alignment\":8}");
}

static void declare_stream(struct ctf_text *text, const struct ctf_stream *stream)
{
	static const struct header_field packet_context[] = {
		{ "timestamp_begin", 64, "default-clock-timestamp" },
		{ "timestamp_end", 64, "packet-end-default-clock-timestamp" },
		{ "content_size", 64, "packet-content-length" },
		{ "packet_size", 64, "packet-total-length" },
		{ "packet_seq_num", 64, "packet-sequence-number" },
		{ "events_discarded", 64, "discarded-event-record-counter-snapshot" },
		{ "cpu_id", 32 },
		/* It is the last, so that it can be left out. */
		{ "counter_gaps", 64 },
	};

	ctf_printf(text, FRAGMENT("data-stream-class") ",\"id\":%u", stream->id);
	ctf_printf(text, ",\"default-clock-class-id\":" CLOCK);
	ctf_printf(text, ",\"packet-context-field-class\":" STRUCTURE);
	put_header_fields(text, packet_context, ARRAY_SIZE(packet_context) - !stream->has_counters);
	ctf_printf(text, "]}");
	put_event_header(text, stream->header);
	if (stream->nr_contexts) {
		ctf_printf(text, ",\"event-record-common-context-field-class\":");
		put_structure(text, stream->contexts, stream->nr_contexts);
	}
	ctf_printf(text, FRAGMENT_END);
}

static void declare_event(struct ctf_text *text, const char *name, u32 id, u32 stream_id,
			  const struct ctf_field *fields, unsigned int nr_fields)
{
	ctf_printf(text, FRAGMENT("event-record-class"));
	ctf_printf(text, ",\"data-stream-class-id\":%u,\"id\":%u,\"name\":", stream_id, id);
	ctf_quote(text, name);
	ctf_printf(text, ",\"payload-field-class\":");
	put_structure(text, fields, nr_fields);
	ctf_printf(text, FRAGMENT_END);
}

const struct ctf_format ctf_2 = {
	.major = 2,
	.minor = 0,
	.ending = FRAGMENT_END,
	.declare_trace = declare_trace,
	.declare_stream = declare_stream,
	.declare_event = declare_event,
};

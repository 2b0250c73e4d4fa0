// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes the declarations of a trace, its streams and its events in TSDL, CTF 1.8's language.
 */
#include "ctf/format.h"

static void put_fields(struct ctf_text *text, const struct ctf_field *fields, unsigned int count,
		       int depth);

static void indent(struct ctf_text *text, int depth)
{
	while (depth--)
		ctf_append(text, "\t", 1);
}

static void put_integer(struct ctf_text *text, const struct ctf_field *field)
{
	ctf_printf(text, "integer { size = %u; align = %d; signed = %d;", field->bits,
		   field->bits % 8 ? 1 : 8, field->is_signed);
	if (field->is_text)
		ctf_printf(text, " encoding = UTF8;");
	if (field->base)
		ctf_printf(text, " base = %u;", field->base);
	if (field->is_big_endian)
		ctf_printf(text, " byte_order = be;");
	ctf_printf(text, " }");
}

static void put_enum(struct ctf_text *text, const struct ctf_field *field, int depth)
{
	ctf_printf(text, "enum : ");
	put_integer(text, field);
	ctf_printf(text, " {\n");
	for (u32 i = 0; i < field->count; i++) {
		const struct ctf_label *label = &field->labels[i];

		indent(text, depth + 1);
		ctf_quote(text, label->name);
		ctf_printf(text, " = ");
		ctf_put_bound(text, field, label->first);
		if (ctf_is_range(field, label)) {
			ctf_printf(text, " ... ");
			ctf_put_bound(text, field, label->last);
		}
		ctf_printf(text, ",\n");
	}
	indent(text, depth);
	ctf_printf(text, "}");
}

static void put_members(struct ctf_text *text, const struct ctf_field *members, unsigned int count,
			int depth)
{
	ctf_printf(text, " {\n");
	put_fields(text, members, count, depth + 1);
	indent(text, depth);
	ctf_printf(text, "}");
}

/* Names get an underscore, which readers strip, so that none clashes with a keyword. */
static void put_fields(struct ctf_text *text, const struct ctf_field *fields, unsigned int count,
		       int depth)
{
	for (unsigned int i = 0; i < count; i++) {
		const struct ctf_field *field = &fields[i];

		indent(text, depth);
		switch (field->kind) {
		case CTF_INTEGER:
		case CTF_ARRAY:
		case CTF_SEQUENCE:
			put_integer(text, field);
			break;
		case CTF_ENUM:
			put_enum(text, field, depth);
			break;
		case CTF_STRING:
			ctf_printf(text, "string");
			break;
		case CTF_STRUCT:
		case CTF_STRUCT_SEQUENCE:
			ctf_printf(text, "struct");
			put_members(text, field->members, field->count, depth);
			break;
		case CTF_VARIANT:
			ctf_printf(text, "variant <_%s>", field[-1].name);
			put_members(text, field->members, field->count, depth);
			break;
		}
		ctf_printf(text, " _%s", field->name);
		if (field->kind == CTF_ARRAY)
			ctf_printf(text, "[%u]", field->count);
		else if (field->kind == CTF_SEQUENCE || field->kind == CTF_STRUCT_SEQUENCE)
			ctf_printf(text, "[_%s]", ctf_length_field(field)->name);
		ctf_printf(text, ";\n");
	}
}

static void declare_env(struct ctf_text *text, const struct ctf_trace *trace)
{
	ctf_printf(text, "env {\n");
	for (unsigned int i = 0; i < trace->nr_env; i++) {
		ctf_printf(text, "\t%s = ", trace->env[i].key);
		ctf_put_env_value(text, &trace->env[i]);
		ctf_printf(text, ";\n");
	}
	ctf_printf(text, "};\n\n");
}

static void declare_clock(struct ctf_text *text, const struct ctf_trace *trace)
{
	static const int widths[] = { 32 - CTF_COMPACT_ID_BITS, 32, 64 };
	struct ctf_offset offset = ctf_clock_offset(trace);

	ctf_printf(text, "clock {\n\tname = \"monotonic\";\n");
	if (trace->clock_uuid)
		ctf_printf(text, "\tuuid = \"%s\";\n", trace->clock_uuid);
	ctf_printf(text, "\tdescription = \"Monotonic clock\";\n\tfreq = %lld;\n", CTF_CLOCK_HZ);
	ctf_printf(text, "\toffset_s = %lld;\n\toffset = %lld;\n\tabsolute = true;\n};\n\n",
		   offset.seconds, offset.cycles);
	for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
		ctf_printf(text, "typealias integer { size = %d; align = %d; signed = 0;",
			   widths[i], widths[i] % 8 ? 1 : 8);
		ctf_printf(text, " map = clock.monotonic.value; } := time%d_t;\n", widths[i]);
	}
	ctf_printf(text, "\n");
}

static void declare_trace(struct ctf_text *text, const struct ctf_trace *trace)
{
	static const int widths[] = { CTF_COMPACT_ID_BITS, 8, 16, 32, 64 };

	ctf_printf(text, "/* CTF 1.8 */\n\n");
	for (size_t i = 0; i < ARRAY_SIZE(widths); i++)
		ctf_printf(
			text,
			"typealias integer { size = %d; align = %d; signed = 0; } := uint%d_t;\n",
			widths[i], widths[i] % 8 ? 1 : 8, widths[i]);
	ctf_printf(text, "\ntrace {\n\tmajor = 1;\n\tminor = 8;\n\tuuid = \"");
	ctf_put_uuid(text, trace->uuid);
	ctf_printf(text, "\";\n"
			 "\tbyte_order = le;\n"
			 "\tpacket.header := struct {\n"
			 "\t\tuint32_t magic;\n"
			 "\t\tuint8_t uuid[16];\n"
			 "\t\tuint32_t stream_id;\n"
			 "\t\tuint64_t stream_instance_id;\n"
			 "\t};\n"
			 "};\n\n");
	declare_env(text, trace);
	declare_clock(text, trace);
}

static void put_event_header(struct ctf_text *text, enum ctf_header form)
{
	const struct ctf_header_layout layout = ctf_header_layout(form);

	ctf_printf(text,
		   "\tevent.header := struct {\n"
		   "\t\tenum : uint%d_t { compact = 0 ... %d, extended = %d } id;\n"
		   "\t\tvariant <id> {\n"
		   "\t\t\tstruct { time%d_t timestamp; } compact;\n"
		   "\t\t\tstruct { uint32_t id; time64_t timestamp; } extended;\n"
		   "\t\t} v;\n"
		   "\t} align(8);\n",
		   layout.id_bits, layout.escape - 1, layout.escape, layout.time_bits);
}

static void declare_stream(struct ctf_text *text, const struct ctf_stream *stream)
{
	ctf_printf(text, "stream {\n\tid = %u;\n", stream->id);
	put_event_header(text, stream->header);
	ctf_printf(text, "\tpacket.context := struct {\n"
			 "\t\ttime64_t timestamp_begin;\n"
			 "\t\ttime64_t timestamp_end;\n"
			 "\t\tuint64_t content_size;\n"
			 "\t\tuint64_t packet_size;\n"
			 "\t\tuint64_t packet_seq_num;\n"
			 "\t\tuint64_t events_discarded;\n"
			 "\t\tuint32_t cpu_id;\n");
	if (stream->has_counters)
		ctf_printf(text, "\t\tuint64_t counter_gaps;\n");
	ctf_printf(text, "\t};\n");
	if (stream->nr_contexts) {
		ctf_printf(text, "\tevent.context := struct");
		put_members(text, stream->contexts, stream->nr_contexts, 1);
		ctf_printf(text, ";\n");
	}
	ctf_printf(text, "};\n\n");
}

static void declare_event(struct ctf_text *text, const char *name, u32 id, u32 stream_id,
			  const struct ctf_field *fields, unsigned int nr_fields)
{
	ctf_printf(text, "event {\n\tname = ");
	ctf_quote(text, name);
	ctf_printf(text, ";\n\tid = %u;\n\tstream_id = %u;\n\tfields := struct", id, stream_id);
	put_members(text, fields, nr_fields, 1);
	ctf_printf(text, ";\n};\n\n");
}

const struct ctf_format ctf_1_8 = {
	.major = 1,
	.minor = 8,
	/* Inner blocks are indented, and strings have their line ends escaped. */
	.ending = "\n};\n\n",
	.declare_trace = declare_trace,
	.declare_stream = declare_stream,
	.declare_event = declare_event,
};

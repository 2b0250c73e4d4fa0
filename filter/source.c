// SPDX-License-Identifier: GPL-2.0-only
/* Finds a value: by name when a program is bound, then by position when it runs. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "filter/source.h"

static bool is_scalar(const struct ctf_field *field)
{
	return field->kind == CTF_INTEGER || field->kind == CTF_ENUM;
}

static bool is_list(const struct ctf_field *field)
{
	return field->kind == CTF_ARRAY || field->kind == CTF_SEQUENCE;
}

static bool is_loadable(const struct ctf_field *field)
{
	return field->bits == 8 || field->bits == 16 || field->bits == 32 || field->bits == 64;
}

static bool has_varying_size(const struct ctf_field *field)
{
	return field->kind == CTF_STRING || field->kind == CTF_SEQUENCE;
}

/* Says why the size of field @i cannot be worked out, or returns NULL if it can. */
static const char *obstacle(const struct ctf_field *fields, unsigned int i)
{
	if (fields[i].kind == CTF_STRUCT)
		return "a structure";
	if (fields[i].kind == CTF_VARIANT)
		return "a variant";
	if (fields[i].kind == CTF_STRUCT_SEQUENCE)
		return "a sequence of structures";
	if (fields[i].kind == CTF_SEQUENCE && fields[i].after_length)
		return "a sequence apart from its length";
	if (fields[i].kind == CTF_SEQUENCE &&
	    !(i && is_scalar(&fields[i - 1]) && is_loadable(&fields[i - 1])))
		return "a sequence with no length";
	return NULL;
}

unsigned int filter_plan_skips(const struct filter_symbols *symbols, struct filter_skip *skips)
{
	unsigned int count = 0;
	size_t offset = 0;

	for (unsigned int i = 0; i < symbols->nr_fields; i++) {
		const struct ctf_field *field = &symbols->fields[i];

		offset += ctf_fixed_size(field);
		if (!has_varying_size(field))
			continue;
		if (skips)
			skips[count] = (struct filter_skip){ offset, field };
		count++;
		offset = 0;
	}
	return count;
}

const char *filter_source_prefix(const struct filter_source *source)
{
	return source->token->opcode == TALLYTRACE_OP_CONTEXT_ROOT ? "$ctx." : "";
}

static int refuse(const struct filter_source *source, const char *problem,
		  struct filter_reason *why)
{
	return filter_refuse(why, "'%s%.48s' %s", filter_source_prefix(source), source->token->text,
			     problem);
}

static int find_field(struct filter_source *source, const struct filter_symbols *symbols,
		      struct filter_reason *why)
{
	const struct ctf_field *fields = symbols->fields;
	const char *name = source->token->text;
	unsigned int wanted = 0;

	while (wanted < symbols->nr_fields && strcmp(fields[wanted].name, name))
		wanted++;
	if (wanted == symbols->nr_fields && symbols->find_argument &&
	    symbols->find_argument(symbols->source, name, &source->value))
		return 0;
	if (wanted == symbols->nr_fields)
		return refuse(source, "is not a field of this event", why);
	if (obstacle(fields, wanted))
		return filter_refuse(why, "'%.48s' is %s", name, obstacle(fields, wanted));

	for (unsigned int i = 0; i < wanted; i++) {
		if (obstacle(fields, i))
			return filter_refuse(why, "'%.48s' is out of reach behind '%.24s', %s",
					     name, fields[i].name, obstacle(fields, i));
		source->offset += ctf_fixed_size(&fields[i]);
		if (has_varying_size(&fields[i])) {
			source->nr_skips++;
			source->offset = 0;
		}
	}
	source->value.field = &fields[wanted];
	return 0;
}

static int find_variable(struct filter_source *source, const struct filter_symbols *symbols,
			 struct filter_reason *why)
{
	size_t size;

	if (!symbols->find_variable ||
	    !symbols->find_variable(source->token->text, symbols->data, &source->value))
		return refuse(source, "is not a context that filters can read", why);
	size = ctf_fixed_size(source->value.field);
	if (!size || size > FILTER_MAX_VARIABLE_BYTES)
		return refuse(source, "is too large for a filter", why);
	return 0;
}

static int choose_type(struct filter_source *source, struct filter_reason *why)
{
	const struct filter_token *token = source->token;
	const struct ctf_field *field = source->value.field;

	if (token->is_nested)
		return refuse(source, "has no members or nested elements", why);
	if (token->has_index && !is_list(field))
		return refuse(source, "is not an array or a sequence", why);
	if (field->kind != CTF_STRING && !is_loadable(field))
		return refuse(source, "is not made of 8, 16, 32 or 64-bit integers", why);
	if (token->has_index && field->kind == CTF_ARRAY && token->value >= field->count)
		return filter_refuse(why, "'%s%.48s' has no element %llu",
				     filter_source_prefix(source), token->text, token->value);

	if (token->has_index || is_scalar(field))
		source->type = TYPE_INTEGER;
	else if (field->kind == CTF_STRING || (field->is_text && field->bits == 8))
		source->type = TYPE_TEXT;
	else
		source->type = TYPE_LIST;
	return 0;
}

int filter_source_bind(struct filter_source *source, const struct filter_token *token,
		       const struct filter_symbols *symbols, const struct filter_skip *skips,
		       struct filter_reason *why)
{
	*source = (struct filter_source){ .token = token, .skips = skips };

	switch (token->opcode) {
	case TALLYTRACE_OP_STRING:
		source->type = TYPE_TEXT;
		return 0;
	case TALLYTRACE_OP_GLOB:
		source->type = TYPE_GLOB;
		return 0;
	case TALLYTRACE_OP_PAYLOAD_ROOT:
		return find_field(source, symbols, why) ?: choose_type(source, why);
	case TALLYTRACE_OP_CONTEXT_ROOT:
		return find_variable(source, symbols, why) ?: choose_type(source, why);
	default:
		return refuse(source, "is an application context, which the kernel lacks", why);
	}
}

/* The count of the sequence @field at @data, or SIZE_MAX if its elements overrun @room bytes. */
static __always_inline size_t sequence_count(const struct ctf_field *field, const u8 *data,
					     size_t room)
{
	const struct ctf_field *length = field - 1;
	u64 count = filter_load(length, data - length->bits / 8);

	if (count >= U32_MAX || DIV_ROUND_UP(count * field->bits, 8) > room)
		return SIZE_MAX;
	return count;
}

/* Where @source starts in the payload. Past its size if the payload ends before that. */
static size_t follow_plan(const struct filter_source *source, const struct filter_input *input)
{
	const struct filter_skip *skip = source->skips;
	size_t at = 0;

	for (unsigned int left = source->nr_skips; left; left--, skip++) {
		size_t count;

		at += skip->offset;
		if (at > input->size)
			return SIZE_MAX;
		if (skip->field->kind == CTF_STRING) {
			at += strnlen((const char *)input->payload + at, input->size - at) + 1;
			continue;
		}
		count = sequence_count(skip->field, input->payload + at, input->size - at);
		if (count == SIZE_MAX)
			return SIZE_MAX;
		at += DIV_ROUND_UP((u64)count * skip->field->bits, 8);
	}
	return at + source->offset;
}

/* The value of @field, which starts at @data and may take @room bytes. */
static struct filter_span measure(const struct ctf_field *field, const u8 *data, size_t room)
{
	size_t count;

	switch (field->kind) {
	case CTF_STRING:
		return (struct filter_span){ room ? data : NULL, room };
	case CTF_SEQUENCE:
		count = sequence_count(field, data, room);
		return (struct filter_span){ count != SIZE_MAX ? data : NULL, count };
	default:
		count = field->kind == CTF_ARRAY ? field->count : 1;
		return (struct filter_span){ ctf_fixed_size(field) <= room ? data : NULL, count };
	}
}

struct filter_span filter_source_read(const struct filter_source *source,
				      const struct filter_input *input,
				      struct filter_scratch *scratch)
{
	const struct filter_token *token = source->token;
	const struct ctf_field *field = source->value.field;
	struct filter_span span;

	if (!field)
		return (struct filter_span){ (const u8 *)token->text, token->value };

	if (source->value.read) {
		source->value.read(scratch->bytes, input->frame, source->value.arg);
		span = measure(field, scratch->bytes, sizeof(scratch->bytes));
	} else if (source->value.locate) {
		size_t room;
		const u8 *data = source->value.locate(input->frame, source->value.arg, &room);

		span = measure(field, data, room);
	} else {
		size_t at = follow_plan(source, input);

		if (at > input->size)
			return (struct filter_span){};
		span = measure(field, input->payload + at, input->size - at);
	}

	if (!token->has_index)
		return span;
	if (!span.data || token->value >= span.count)
		return (struct filter_span){};
	return (struct filter_span){ span.data + token->value * (field->bits / 8), 1 };
}

// SPDX-License-Identifier: GPL-2.0-only
/* Works out a trace event's fields from the kernel's description of its record. */
#include <linux/log2.h>
#include <linux/slab.h>
#include <linux/trace_events.h>

#include "base/frame.h"
#include "ctf/names.h"
#include "probes/c-type.h"
#include "probes/trace_event/layout.h"
#include "probes/trace_event/print-format.h"

struct builder {
	struct lttng_layout *layout;
	const char *format;
	unsigned int nr_steps;
};

/* Readers take "_a" for "a", and an event may have a field that is named like a length of ours. */
static int add_field(struct lttng_layout *layout, struct ctf_field field, const char *prefix,
		     const char *name, const char *suffix)
{
	char *unique = kasprintf(GFP_KERNEL, "%s%s%s", prefix, name, suffix);

	while (unique) {
		char *taken = unique;

		ctf_clean_name(unique);
		if (!ctf_name_taken(unique, layout->fields, layout->nr_fields))
			break;
		unique = kasprintf(GFP_KERNEL, "%s_%u", taken, layout->nr_fields);
		kfree(taken);
	}
	if (!unique)
		return -ENOMEM;
	field.name = unique;
	layout->fields[layout->nr_fields++] = field;
	return 0;
}

static void add_step(struct builder *builder, struct lttng_layout_step step)
{
	struct lttng_layout_step *next = &builder->layout->steps[builder->nr_steps];

	if (builder->nr_steps && step.action == LTTNG_LAYOUT_COPY &&
	    next[-1].action == LTTNG_LAYOUT_COPY &&
	    next[-1].offset + next[-1].size == step.offset) {
		next[-1].size += step.size;
		return;
	}
	*next = step;
	builder->nr_steps++;
}

static bool holds_text(const struct builder *builder, const char *type, const char *name)
{
	enum lttng_printed how = lttng_how_printed(builder->format, name);

	if (lttng_c_type_is(type, "char"))
		return how != LTTNG_PRINTED_AS_DATA;
	return how == LTTNG_PRINTED_AS_TEXT && lttng_c_type_is(type, "unsigned char");
}

static int add_dynamic(struct builder *builder, const char *type, const char *name,
		       struct lttng_layout_step step)
{
	struct ctf_field field = { .kind = CTF_SEQUENCE, CTF_SHAPE(u8), .base = 16 };

	if (holds_text(builder, type, name)) {
		step.action = LTTNG_LAYOUT_STRING;
		add_step(builder, step);
		return add_field(builder->layout, (struct ctf_field)CTF_STR(NULL), "", name, "");
	}
	/* The kernel does not give an element's size, so those of unknown types stay bytes. */
	lttng_c_type_shape(type, &field);
	step.action = LTTNG_LAYOUT_SEQUENCE;
	step.size = field.bits / 8;
	add_step(builder, step);
	return add_field(builder->layout, (struct ctf_field)CTF_INT(u32, NULL), "_", name, "_length") ?:
		       add_field(builder->layout, field, "", name, "");
}

static int add_fixed(struct builder *builder, const struct trace_event_fields *from,
		     struct lttng_layout_step step)
{
	bool array = strchr(from->type, '[');
	struct ctf_field field = {};
	unsigned int width = from->size;

	lttng_c_type_shape(from->type, &field);
	/* An array's elements, and a structure's, are taken to be as wide as they are aligned. */
	if (array || width > sizeof(u64) || !is_power_of_2(width)) {
		width = 1 << __ffs(from->align | from->size | sizeof(u64));
		field.kind = CTF_ARRAY;
		field.count = from->size / width;
	}
	field.bits = 8 * width;
	field.is_signed = from->is_signed && !field.base;
	step.action = LTTNG_LAYOUT_COPY;
	if (array && holds_text(builder, from->type, from->name)) {
		field = (struct ctf_field)CTF_TEXT(NULL, from->size);
		step.action = LTTNG_LAYOUT_TEXT;
	} else if (array && lttng_c_type_is(from->type, "char")) {
		field.is_signed = false;
	} else if (!array && lttng_c_type_is(from->type, "char *") &&
		   lttng_how_printed(builder->format, from->name) == LTTNG_PRINTED_AS_TEXT) {
		field = (struct ctf_field)CTF_STR(NULL);
		step.action = LTTNG_LAYOUT_POINTED_STRING;
	}
	add_step(builder, step);
	return add_field(builder->layout, field, "", from->name, "");
}

static int add(struct builder *builder, const struct trace_event_fields *from)
{
	struct lttng_layout *layout = builder->layout;
	size_t relative = str_has_prefix(from->type, "__rel_loc ");
	size_t dynamic = relative ?: str_has_prefix(from->type, "__data_loc ");
	size_t offset = ALIGN(layout->record_size, from->align);
	struct lttng_layout_step step = { .relative = relative,
					  .offset = offset,
					  .size = from->size };

	if (offset + from->size + LTTNG_LAYOUT_SLACK > min(PERF_MAX_TRACE_SIZE, LTTNG_MAX_RAW))
		return -EINVAL;
	layout->record_size = offset + from->size;
	if (!from->size)
		return 0;
	return dynamic ? add_dynamic(builder, from->type + dynamic, from->name, step) :
			 add_fixed(builder, from, step);
}

int lttng_layout_create(struct lttng_layout *layout, const struct trace_event_call *call)
{
	const struct trace_event_fields *from = call->class->fields_array;
	struct builder builder = { layout, call->print_fmt ?: "" };
	size_t count = 0, dynamic = 0;
	int ret = 0;

	*layout = (struct lttng_layout){ .record_size = sizeof(struct trace_entry) };
	if (!from)
		return -EINVAL;
	for (; from[count].type; count++) {
		if (from[count].type == TRACE_FUNCTION_TYPE)
			return -EINVAL;
		dynamic += !!strstr(from[count].type, "_loc ");
	}
	layout->steps = kcalloc(count + 1, sizeof(*layout->steps), GFP_KERNEL);
	layout->fields = kcalloc(count + dynamic, sizeof(*layout->fields), GFP_KERNEL);
	if (!layout->steps || !layout->fields)
		return -ENOMEM;
	for (size_t i = 0; i < count && !ret; i++)
		ret = add(&builder, &from[i]);
	return ret;
}

void lttng_layout_free(struct lttng_layout *layout)
{
	for (unsigned int i = 0; i < layout->nr_fields; i++)
		kfree(layout->fields[i].name);
	kfree(layout->fields);
	kfree(layout->steps);
}

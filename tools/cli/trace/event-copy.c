// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <babeltrace2/babeltrace.h>
#include <glib.h>

#include "trace/event-copy.h"
#include "trace/field-text.h"
#include "trace/field-value.h"

/* The texts of an event, in the order in which they are stored. */
enum {
	TEXT_PROCNAME = EVENT_SLOTS,
	TEXT_DETAILS,
	TEXTS
};

static const struct bt_field *member(const struct bt_field *structure, int place)
{
	return bt_field_structure_borrow_member_field_by_index_const(structure, (uint64_t)place);
}

uint64_t member_integer(const struct bt_field *structure, int place)
{
	return field_integer(member(structure, place));
}

static const char *label(const struct bt_field *field)
{
	bt_field_class_enumeration_mapping_label_array labels;
	uint64_t count;

	if (bt_field_get_class_type(field) != BT_FIELD_CLASS_TYPE_UNSIGNED_ENUMERATION ||
	    bt_field_enumeration_unsigned_get_mapping_labels(field, &labels, &count) || !count)
		return "unknown";
	return labels[0];
}

static int32_t id_at(const struct bt_field *context, int place)
{
	return place < 0 ? NO_TID : (int32_t)member_integer(context, place);
}

/* Allocates a copy with room for @values counts, and stores @texts after them. */
static struct event_copy *allocate(size_t values, const char *const *texts)
{
	size_t sizes[TEXTS], size = sizeof(struct event_copy) + values * sizeof(uint64_t);
	struct event_copy *copy;
	char *end;

	for (size_t i = 0; i < TEXTS; i++) {
		sizes[i] = texts[i] ? strlen(texts[i]) + 1 : 0;
		size += sizes[i];
	}
	copy = g_malloc(size);
	*copy = (struct event_copy){};
	end = (char *)(copy->values + values);
	for (size_t i = 0; i < TEXTS; i++) {
		if (!texts[i])
			continue;
		*(i == TEXT_PROCNAME ? &copy->procname :
		  i == TEXT_DETAILS  ? &copy->details :
				       &copy->slots[i].text) = end;
		end = mempcpy(end, texts[i], sizes[i]);
	}
	return copy;
}

struct event_copy *event_copy(const struct schema *schema, const struct bt_event *event,
			      size_t width, bool details)
{
	struct event_type *type = schema_type(schema, bt_event_borrow_class_const(event));
	const struct bt_field *context = bt_event_borrow_common_context_field_const(event);
	const struct bt_field *payload = bt_event_borrow_payload_field_const(event);
	const char *texts[TEXTS] = {};
	const struct channel *channel;
	struct event_copy *copy;
	size_t values, stack_words = 0;
	char *description;

	if (!type)
		return allocate(0, texts);
	channel = type->channel;
	width = channel == schema->charged ? width : 0;
	for (size_t i = 0; i < EVENT_SLOTS; i++) {
		if (type->slots[i] >= 0 && type->forms[i] != FORM_NUMBER)
			texts[i] = (type->forms[i] == FORM_TEXT ? field_string : label)(
				member(payload, type->slots[i]));
	}
	texts[TEXT_PROCNAME] = channel->procname < 0 ?
				       NULL :
				       field_string(member(context, channel->procname));
	description = details ? payload_text(payload) : NULL;
	texts[TEXT_DETAILS] = description;
	values = details ? 2 * width : width;
	if (type->stack_fields.present)
		stack_words = event_stacks_size(&type->stack_fields, event) / sizeof(uint64_t);
	copy = allocate(values + stack_words, texts);
	free(description);

	if (stack_words) {
		copy->stacks = (struct event_stacks *)(copy->values + values);
		event_stacks_copy(copy->stacks, &type->stack_fields, event);
	}
	copy->type = type;
	copy->tid = id_at(context, channel->tid);
	copy->pid = id_at(context, channel->pid);
	copy->vpid = id_at(context, channel->pid_ns < 0 ? -1 : channel->vpid);
	copy->cgroup = channel->cgroup < 0 ? 0 : (uint32_t)member_integer(context, channel->cgroup);
	copy->pid_ns = (uint32_t)id_at(context, channel->pid_ns);
	for (size_t i = 0; i < EVENT_SLOTS; i++) {
		if (type->slots[i] >= 0 && type->forms[i] == FORM_NUMBER)
			copy->slots[i].number = (int64_t)member_integer(payload, type->slots[i]);
	}
	for (size_t i = METRIC_COUNTERS; i < width; i++) {
		copy->values[i] = member_integer(context, channel->cpu_views[i]);
		if (details && channel->call_views[i] >= 0)
			copy->values[width + i] = member_integer(context, channel->call_views[i]);
	}
	return copy;
}

// SPDX-License-Identifier: MIT
#include <string.h>

#include <tallytrace/abi.h>

#include "trace/event-stacks.h"

/* Both we and lttng-modules walk a stack this far. */
#define DEPTH_MAX 128

static bool is_unsigned(const struct bt_field_class *class)
{
	return bt_field_class_type_is(bt_field_class_get_type(class),
				      BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER);
}

static int find(const struct bt_field_class *structure, const char *name, bool is_array)
{
	uint64_t count = structure ? bt_field_class_structure_get_member_count(structure) : 0;

	for (uint64_t place = 0; place < count; place++) {
		const struct bt_field_class_structure_member *member =
			bt_field_class_structure_borrow_member_by_index_const(structure, place);
		const struct bt_field_class *class =
			bt_field_class_structure_member_borrow_field_class_const(member);

		if (strcmp(bt_field_class_structure_member_get_name(member), name) != 0 ||
		    is_array != !!bt_field_class_type_is(bt_field_class_get_type(class),
							 BT_FIELD_CLASS_TYPE_ARRAY))
			continue;
		if (is_array)
			class = bt_field_class_array_borrow_element_field_class_const(class);
		return is_unsigned(class) ? (int)place : -1;
	}
	return -1;
}

void stack_fields_find(struct stack_fields *fields, const struct bt_event_class *class)
{
	static const char *const names[STACK_ARRAYS] = { "callstack_kernel", "callstack_user",
							 "callstack_regs", "callstack_copy" };
	const struct bt_field_class *home = bt_event_class_borrow_payload_field_class_const(class);

	fields->link = find(home, "callstack_link", false);
	fields->cut = find(home, "callstack_cut", false);
	fields->in_payload = fields->link >= 0 && fields->cut >= 0;
	if (!fields->in_payload)
		home = bt_stream_class_borrow_event_common_context_field_class_const(
			bt_event_class_borrow_stream_class_const(class));
	for (size_t i = 0; i < STACK_ARRAYS; i++)
		fields->arrays[i] = find(home, names[i], true);
	fields->present = fields->arrays[STACK_KERNEL] >= 0 || fields->arrays[STACK_USER] >= 0;
}

/* Returns NULL if @place is -1. */
static const struct bt_field *field_at(const struct stack_fields *fields,
				       const struct bt_event *event, int place)
{
	if (place < 0)
		return NULL;
	return bt_field_structure_borrow_member_field_by_index_const(
		fields->in_payload ? bt_event_borrow_payload_field_const(event) :
				     bt_event_borrow_common_context_field_const(event),
		(uint64_t)place);
}

static size_t length_of(const struct bt_field *array)
{
	return array ? bt_field_array_get_length(array) : 0;
}

size_t event_stacks_size(const struct stack_fields *fields, const struct bt_event *event)
{
	size_t words = 0;

	for (size_t i = 0; i < STACK_ARRAYS; i++)
		words += length_of(field_at(fields, event, fields->arrays[i]));
	return words ? sizeof(struct event_stacks) + words * sizeof(uint64_t) : 0;
}

/* Only its length tells that a context was cut short. A last entry of all ones is no address. */
static bool trim(struct event_stacks *stacks, enum stack_array array)
{
	size_t length = stacks->lengths[array];
	bool has_mark = length && stacks->arrays[array][length - 1] == UINT64_MAX;

	stacks->lengths[array] -= has_mark;
	return length >= DEPTH_MAX;
}

void event_stacks_copy(struct event_stacks *stacks, const struct stack_fields *fields,
		       const struct bt_event *event)
{
	uint64_t *out = stacks->words;

	for (size_t i = 0; i < STACK_ARRAYS; i++) {
		const struct bt_field *array = field_at(fields, event, fields->arrays[i]);

		stacks->arrays[i] = out;
		stacks->lengths[i] = length_of(array);
		for (size_t at = 0; at < stacks->lengths[i]; at++)
			*out++ = bt_field_integer_unsigned_get_value(
				bt_field_array_borrow_element_field_by_index_const(array, at));
	}
	if (fields->in_payload) {
		stacks->link =
			bt_field_integer_unsigned_get_value(field_at(fields, event, fields->link));
		stacks->cut = (unsigned int)bt_field_integer_unsigned_get_value(
			field_at(fields, event, fields->cut));
	} else {
		stacks->link = 0;
		stacks->cut = (trim(stacks, STACK_KERNEL) ? TALLYTRACE_ABI_CUT_KERNEL : 0) |
			      (trim(stacks, STACK_USER) ? TALLYTRACE_ABI_CUT_USER : 0);
	}
}

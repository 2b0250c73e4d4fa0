/* SPDX-License-Identifier: MIT */
/* Reads the value of one of libbabeltrace2's fields. */
#ifndef TALLYTRACE_TRACE_FIELD_VALUE_H
#define TALLYTRACE_TRACE_FIELD_VALUE_H

#include <stdbool.h>
#include <stdint.h>

#include <babeltrace2/babeltrace.h>

static inline bool field_is(const struct bt_field *field, bt_field_class_type type)
{
	return bt_field_class_type_is(bt_field_get_class_type(field), type);
}

static inline uint64_t field_integer(const struct bt_field *field)
{
	if (field_is(field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		return (uint64_t)bt_field_integer_signed_get_value(field);
	return bt_field_integer_unsigned_get_value(field);
}

/*
 * Test the length, because libbabeltrace2 2.0.4 reuses fields, and gives an empty string the text
 * of an earlier one.
 */
static inline const char *field_string(const struct bt_field *field)
{
	return bt_field_string_get_length(field) ? bt_field_string_get_value(field) : "";
}

#endif
